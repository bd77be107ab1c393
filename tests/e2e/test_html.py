"""`--format html`, read in a real browser."""
import gzip
import pathlib
import random
import re

import pytest
from browser import Browser
from conftest import write
from line_history import make_line, phase
from nights import junit, suite

MARKUP = "</title></pre></svg><x-markup a='1' b=\"2\">&amp; %s <!--"
# The elements that pages are made of.
ELEMENTS = set("""html head meta link title style script body header main footer section h1 h2 h3
    p b i a br span small code pre ins del dl dt dd ul li details summary div table thead tbody tr
    th td button input output figure figcaption svg rect line circle text path mark""".split())


@pytest.fixture(scope="module")
def browser():
    started = Browser()
    yield started
    started.driver.quit()


@pytest.fixture
def show(bisector, browser):
    """Opens the page that a command prints, and checks what holds for every page."""
    def run(command, *args, status=None, **options):
        done = bisector(command, "--format", "html", *args, status=status, text=False)
        text = done.stdout.decode()
        page = pathlib.Path(f"page-{len(list(pathlib.Path().glob('page-*')))}.html")
        page.write_text(text, encoding="utf-8")
        browser.open(page, **options)
        assert browser.complaints() == []
        assert set(browser.each("*", "it.localName")) <= ELEMENTS
        assert len(browser.each("script, h1, footer")) == 3
        assert not re.search(r"[>=\s-](nan|inf)\b|\(null\)", text.partition("<main>")[2]
                             .partition("<details id='text'>")[0].replace("--max-runs inf", ""))
        assert all(browser.each("a[href]", "!!document.querySelector(it.getAttribute('href'))"))
        assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return len(text)
    return run


def headline(browser):
    return browser.find("h1").text


def strip(browser, table, row, style):
    """The columns of a row's strip in which the browser paints a mark of that style."""
    return browser.each(f"#{table} tbody tr:nth-child({row}) .strip", f"""
        [...Array(it.viewBox.baseVal.width).keys()].filter(x => [...it.querySelectorAll('.{style}')]
            .some(path => path.isPointInStroke(new DOMPoint(x + 0.4, path.getBBox().y))))""")[0]


def tap_suite(bisector, report, iterations, rules, extra=""):
    """`rules` maps each case to an awk condition on n, the iteration, under which it fails."""
    checks = "".join(
        f'print (({rule}) ? "not ok" : "ok") " {i + 1} - " names[{i + 1}]\n'
        for i, rule in enumerate(rules.values()))
    write("names", "".join(name + "\n" for name in rules))
    write("suite.awk", '{ names[NR] = $0 }\nEND { n = ENVIRON["BISECT_ITERATION"] + 0\n'
          f'board = ENVIRON["BISECT_TARGET"]\nprint "1..{len(rules)}"\n{checks}}}')
    write("steps.yml", extra + "steps: [{class: test, results: tap, cmd: awk -f suite.awk names}]")
    bisector("run", "--steps", "steps.yml", "-n", iterations, "--report", report)


def test_a_run_draws_each_case_against_the_iterations(bisector, browser, show):
    tap_suite(bisector, "r.xz", 20, {"steady": "0", "late": "n > 17", "fourth": "n % 4 == 0"})
    show("report", "r.xz", status=1)
    assert headline(browser) == "7 of 20 iterations failed"
    assert [row[:5] for row in browser.rows("cases")] == [
        ["fourth", "5/20", "0", "25.0%", "11.2% to 46.9%"],
        ["late", "3/20", "0", "15.0%", "5.2% to 36.0%"],
        ["steady", "0/20", "0", "0%", "0% to 16.1%"]]
    assert strip(browser, "cases", 1, "fail") == [3, 7, 11, 15, 19]
    assert strip(browser, "cases", 2, "pass") == list(range(17))
    assert not browser.find("#log-8 pre").is_displayed()
    browser.find(".chart a[href='#log-8']").click()
    assert "not ok 3 - fourth" in browser.find("#log-8 pre").text
    assert browser.each("#log-20 li") == ["late", "fourth"]


def test_each_outcome_has_a_mark_of_its_own(browser, show):
    for number, child in enumerate(["", "<failure/>", "<error/>", "<skipped/>", ""], 1):
        write(f"{number}.xml", f"<testsuite><testcase name='case'>{child}</testcase></testsuite>")
    write("steps.yml", "steps: [{class: test, results: junit, cmd: cat $BISECT_ITERATION.xml}]")
    show("run", "--steps", "steps.yml", "-n", 5)
    assert [strip(browser, "cases", 1, style) for style in ("pass", "fail", "other", "skip")] == [
        [0, 4], [1], [2], [3]]


def test_report_options_choose_what_is_drawn(bisector, browser, show):
    tap_suite(bisector, "r.xz", 20, {"late": "n > 17", "fourth": "n % 4 == 0"})
    bisector("edit", "r.xz", "--set-aside", "2", status=0)
    show("report", "r.xz", "-oiterations=1-4,18", "-otestcase=late", status=1)
    assert (headline(browser), browser.column("cases")) == ("1 of 4 iterations failed", ["late"])
    assert strip(browser, "cases", 1, "fail") == [3]
    assert browser.each("details[id^=log]", "it.id") == ["log-1", "log-18"]


def test_one_failure_shows_among_pooled_iterations(bisector, browser, show):
    picked = random.Random(4).sample(range(1, 251), 6)
    tap_suite(bisector, "r.xz", 250, {"rare": " || ".join(f"n == {n}" for n in picked)})
    show("report", "r.xz", status=1)
    assert strip(browser, "cases", 1, "fail") == sorted({(n - 1) // 3 for n in picked})
    assert "logs from 7 of 250 iterations" in browser.find("main").text


def test_boards(bisector, browser, show):
    tap_suite(bisector, "r.xz", 90, {"radio": 'board == "weak" || n % 29 == 0', "uart": "0"},
              extra="targets: [{name: one}, {name: weak}, {name: two}]\n")
    show("report", "r.xz", status=1)
    boards = {board["name"]: board for board in bisector.json("report", "r.xz")["boards"]}
    for index, row in enumerate(browser.rows("boards")):
        board = boards.pop(row[0].split()[0])
        assert ("fails more" in row[0]) == board["stands_out"]
        assert len(strip(browser, "boards", index + 1, "fail")) == board["failed"]
    assert not boards
    show("compare", "r.xz", "r.xz", status=125)


def test_markup_in_names_messages_and_logs_stays_text(bisector, browser, show):
    tap_suite(bisector, "<b>r.xz", 3, {MARKUP: "n == 2", "ünï 字": "1"})
    show("report", "<b>r.xz", status=1)
    assert browser.column("cases") == ["ünï 字", MARKUP]
    pathlib.Path("log").write_bytes(b"\n\x1b[31mred\x1b[0m \x00\xff\n" + MARKUP.encode())
    show("run", "-n", 2, "--desc", MARKUP, "--", "sh", "-c", f"cat log; exit 1 #{MARKUP}", status=1)
    assert browser.each("#log-1 pre", "it.textContent") == ["\nred \\x00\\xff\n" + MARKUP + "\n"]
    assert MARKUP in browser.find(".answer").text
    show("compare", "<b>r.xz", "0/5", "--case", "*markup*")
    assert browser.column("differences") == [MARKUP]


def test_a_long_log_is_cut_at_a_line_and_says_so(browser, show):
    assert show("run", "-n", 1, "--", "sh", "-c", "seq 1000000; exit 1", status=1) < 50_000
    kept = browser.each("#log-1 pre")[0].split("\n")
    assert kept == [str(n) for n in range(1000001 - len(kept), 1000001)]
    assert f"Lines {int(kept[0]):,} to 1,000,000 of 1,000,000." in browser.each("#log-1")[0]


@pytest.mark.parametrize("step, status, expected", [
    ("{class: test, cmd: 'true'}", 0, "4 iterations passed, and none failed"),
    ("{class: build, cmd: 'false'}", 125, "4 of 4 iterations could not be tested"),
    ("{class: reboot, cmd: 'false'}", 253, "1 of 1 iteration aborted"),
])
def test_only_passes_look_good(browser, show, step, status, expected):
    write("steps.yml", f"steps: [{step}]")
    show("run", "--steps", "steps.yml", "-n", 4, status=status)
    assert headline(browser) == expected
    assert bool(browser.each(".answer.good")) == (status == 0)


def test_a_damaged_report_does_not_look_good(bisector, browser, show):
    bisector("run", "-n", 6, "--report", "r.jsonl", "--", "echo", "payload", status=0)
    head, _, tail = pathlib.Path("r.jsonl").read_text().rpartition("payload")
    write("r.jsonl", head + "paylOad" + tail)
    show("report", "r.jsonl", "--salvage", status=254)
    assert not browser.each(".answer.good") and "damaged" in headline(browser)


def test_a_large_suite_stays_small(browser, show):
    cases = "".join(f"{'not ' * (i % 5 == 0)}ok {i + 1} - case_{i}\n" for i in range(8000))
    pathlib.Path("r.tap.gz").write_bytes(gzip.compress(f"1..8000\n{cases}".encode()))
    assert show("report", "r.tap.gz", status=1) < 1_000_000
    assert len(browser.rows("cases")) == 500
    browser.find("#others summary").click()
    assert "7,500 cases not drawn, 1,100 of them with failures" in browser.each("summary")[0]
    assert "Left out: 2,500 more cases" in browser.find("#others .note").text


@pytest.fixture
def two_reports(bisector):
    shared = {f"quiet_{i}": "0" for i in range(9)} | {"noisy": "n % 5 == 0"}
    tap_suite(bisector, "old.xz", 40, shared | {"worse": "n == 1", "better": "n % 2", "gone": "0"})
    tap_suite(bisector, "new.xz", 40, shared | {"worse": "n % 4", "better": "0", "added": "n < 3"})
    return "old.xz", "new.xz"


def test_a_comparison_sorts_and_filters(browser, show, two_reports):
    show("compare", *two_reports, status=1)
    assert headline(browser) == "The failure rate of worse rose from 2.5% to 75.0%"
    assert browser.rows("differences")[0][:5] == [
        "worse", "regression", "1/40 2.5%", "30/40 75.0%", "+72.5"]
    browser.sort("differences", "Change")
    names = browser.column("differences")
    assert (names[0], names[-3:]) == ("worse", ["better", "added", "gone"])
    browser.sort("differences", "Change")
    names = browser.column("differences")
    assert (names[0], names[-3:]) == ("better", ["worse", "added", "gone"])
    browser.sort("differences", "Case")
    assert browser.column("differences") == sorted(names)
    browser.find("#differences-filter").send_keys("ONLY in")
    assert browser.column("differences") == ["added", "gone"]
    assert browser.find(".filter output").text == "2 of 14 rows"


def test_a_page_needs_no_script_and_follows_the_colour_scheme(browser, show, two_reports):
    backgrounds = set()
    for scheme in ("light", "dark"):
        show("compare", *two_reports, scripts=False, scheme=scheme, width=400)
        assert len(browser.rows("differences")) == 14 and not browser.each("button, input")
        backgrounds.add(browser.find("body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def test_the_policy_refuses_to_load_anything(browser, show):
    show("compare", "1/40", "2/40", status=0)
    write("extra.js", "document.title = 'loaded'")
    refused = browser.driver.execute_async_script("""
        addEventListener('securitypolicyviolation', e => arguments[0](e.effectiveDirective));
        document.body.append(Object.assign(document.createElement('script'), {src: 'extra.js'}));
        """)
    assert refused == "script-src-elem" and browser.complaints()
    assert browser.driver.title != "loaded"


def test_a_run_against_a_baseline(browser, show, two_reports):
    show("run", "--steps", "steps.yml", "-n", 40, "--baseline", "old.xz", status=1)
    assert browser.rows("differences")[0][:2] == ["worse", "regression"]


def test_a_replay(bisector, browser, show):
    bisector("run", "-n", 3, "--report", "r.xz", "--", "sh", "-c", ": >$BISECT_ARTIFACT_DIR/trace")
    show("replay", "r.xz", "--", "sh", "-c", "[ $BISECT_ITERATION != 2 ]", status=0)
    assert headline(browser) == "1 of 3 iterations failed"
    assert re.search(r"good +bad +1 +2", browser.each("section pre")[0])


def flaky_history(count, rate_at):
    """The test fails at a commit's rate, in percent, by a hash of the iteration's number."""
    script = ("#!/bin/sh\nread rate <rate; cat note\nset -- $(echo $BISECT_ITERATION | cksum)\n"
              "[ $(($1 / 7 % 100)) -ge $rate ]\n")
    return make_line(".", count, lambda i: {"test.sh": script, "rate": f"{rate_at(i)}\n",
                                            "note": MARKUP + "\n"})


def test_a_bisection(browser, show):
    ids = flaky_history(40, lambda i: 70 * phase(i, 27))
    show("bisect", ids[0], ids[-1], "--confidence", 99.9, "--switch-cost", 5, "--", "./test.sh",
         status=0)
    assert headline(browser).startswith(f"{ids[27][:12]} raised the failure rate from 0% to ")
    assert [row[:2] for row in browser.rows("tested") if "culprit" in row[1]] == [
        [ids[27][:12], "Change 27 culprit"]]
    assert browser.each("line.flag", "it.getAttribute('x1')") == [f"{100 * 27.5 / 40:.2f}%"]
    assert len(browser.each(".chart circle")) == len(browser.rows("tested"))
    assert MARKUP in browser.each("section pre")[0]


def test_bisections_without_a_culprit(browser, show):
    ids = flaky_history(300, lambda i: 30 * phase(i, 200))
    show("bisect", ids[0], ids[-1], "--max-runs", 40, "--switch-cost", 5, "--", "./test.sh",
         status=125)
    assert headline(browser) == "Undecided: the budget of runs is spent"
    assert browser.rows("suspects") and not browser.each("line.flag")
    show("bisect", ids[0], ids[9], "--smallest-change", 30, "--", "true", status=1)
    assert headline(browser) == "No change in the failure rate was found"
    show("bisect", ids[0], ids[9], "--", "sh", "-c", "exit 125", status=125)


def test_transitions_lead_to_their_differences(browser, show):
    outputs = ["12 passed", MARKUP, "13 passed"]
    ids = make_line(".", 60, lambda i: {"out": outputs[phase(i, 17, 21)] + "\n"})
    write("steps.yml", """
        steps:
          - {class: test, name: parser, cmd: cat out}
          - {class: test, name: steady, cmd: echo same}
          - {class: yield, every-n-iterations: 8}
        """)
    show("transitions", ids[0], ids[-1], "--steps", "steps.yml", status=252)
    assert browser.each("figure rect.unknown") and browser.each(".answer.warn")
    show("transitions", "--resume", "--skip", "yield", status=0)
    assert browser.each("figure a", "it.getAttribute('href')") == [
        f"#at-{ids[17][:12]}", f"#at-{ids[21][:12]}"]
    assert browser.each("figure .change", "it.getAttribute('x')")[0] == f"{100 * 17.5 / 60:.2f}%"
    assert browser.each(".diff > *")[:2] == ["-12 passed", "+" + MARKUP]
    assert [row[::3] for row in browser.rows("timeline")] == [["parser", "2"], ["steady", "0"]]


def test_transitions_of_the_rate(browser, show):
    ids = flaky_history(30, lambda i: [0, 100, 0][phase(i, 9, 21)])
    show("transitions", "--rates", "--smallest-change", 50, ids[0], ids[-1], "--", "./test.sh",
         status=0)
    assert browser.column("levels", 1) == ["9", "12", "9"]
    assert browser.each("line.flag", "it.getAttribute('x1')") == ["31.67%", "71.67%"]


def test_an_order_search(bisector, browser, show):
    write("order.txt", "\n".join(map(str, [*range(40), MARKUP, *range(40, 90), "victim"])))
    flags = ["--tests", "order.txt", "--victim", "victim", "--", "sh", "-c"]
    show("order", *flags, '[ "$(grep -c -e markup -e victim "$BISECT_TESTS")" != 2 ]', status=0)
    assert headline(browser) == "victim passes alone, and fails after 1 other test"
    assert browser.each(".answer li") == [MARKUP]
    rounds = bisector.json("report")["rounds"]
    assert browser.column("rounds", 2) == [run["result"] for run in rounds]
    show("order", *flags, '! grep -q victim "$BISECT_TESTS"', status=1)
    assert headline(browser).startswith("Not order-dependent")


def test_diverging_traces_stand_side_by_side(browser, show):
    program = """\
        def label(count: int) -> str:
            for index in range(min(count, 30)):
                text = {markup!r} + str(index{change})
            return "done"
        """
    write("old.py", program.format(markup=MARKUP, change=""))
    write("new.py", program.format(markup=MARKUP, change=" % 12"))
    flags = ["--function", "label", "--poi", "3:text=3:text", "--cases", 300, "--seed", 1]
    show("diverge", "old.py", "new.py", *flags, status=1)
    assert headline(browser).startswith("The versions part ways on ")
    assert browser.each(".marked mark") == ["12'", "0'"]
    assert browser.each(".marked .n") == ["13"] and "x-markup" in browser.each(".marked code")[0]
    show("diverge", "old.py", "old.py", *flags, status=0)
    assert browser.each(".answer.good") and not browser.each(".side-by-side")


@pytest.mark.slow
def test_history_is_a_grid_that_leads_to_the_failures(show, browser):
    for night in range(60):
        junit(f"n/{night}.xml", suite(night), night)
    show("history", "n", status=1)
    assert headline(browser) == "3 cases got worse and have not recovered"
    assert len(browser.each("#grid tbody tr")) == 7
    assert len(browser.each("#grid tbody tr:first-child a rect.fail")) == 10
    assert len(browser.each("#grid text.change")) == 5
