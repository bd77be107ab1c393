"""Nightly result files, for the tests and the manual of `history`."""
import datetime

from conftest import write


def day(night):
    return datetime.date(2024, 1, 1) + datetime.timedelta(night)


def junit(path, failed, night=None, properties="", fraction=""):
    """`failed` maps each case to whether it failed; None leaves it out. A fraction of a second
    in the timestamp gives copies away."""
    stamp = "" if night is None else f' timestamp="{day(night)}T02:00:00{fraction}"'
    cases = "".join(f'<testcase name="{name}">'
                    + ('<failure message="timed out after 30 s"/>' if fails else "") + "</testcase>"
                    for name, fails in failed.items() if fails is not None)
    write(path, f"<testsuite{stamp}><properties>{properties}</properties>{cases}</testsuite>")


def suite(night):
    """One case in each state, over 60 nights."""
    return {"steady": False, "flaky": night % 9 == 4, "worse": night >= 30 and night % 3 != 1,
            "broken": night >= 50, "broken too": night >= 50, "fixed": 15 <= night < 25,
            "new": False if night >= 55 else None, "gone": False if night < 40 else None}


def nightly(ids):
    for night, commit in enumerate(ids):
        junit(f"nightly/{commit[:10]}/junit.xml", suite(night))
