"""`--format html`, read in real browsers."""
import gzip
import pathlib
import random
import re
import shutil

import pytest
from browser import Chromium, Firefox
from conftest import sh, write
from line_history import make_line, phase
from nights import junit, suite
from selenium.webdriver import ActionChains, Keys

MARKUP = "</title></pre></svg><x-markup a='1' b=\"2\">&amp; %s <!--"
# The elements that pages are made of.
ELEMENTS = set("""html head meta link title style script body header main nav footer section h1 h2
    h3 p b i a br span small code pre ins del dl dt dd ul li details summary div table thead tbody
    tr th td button input output figure figcaption svg rect line circle text path mark""".split())
PHONE = 390
NEEDS_DRIVER = pytest.mark.skipif(not shutil.which("geckodriver"), reason="needs geckodriver")
BOTH = pytest.mark.parametrize("browser", [Chromium, pytest.param(Firefox, marks=NEEDS_DRIVER)],
                               indirect=True)


@pytest.fixture(scope="module")
def started_browsers():
    started = {}
    yield started
    for each in started.values():
        each.driver.quit()


@pytest.fixture
def browser(request, started_browsers):
    """Chromium, unless the test is marked BOTH."""
    kind = getattr(request, "param", Chromium)
    if kind not in started_browsers:
        started_browsers[kind] = kind()
    return started_browsers[kind]


@pytest.fixture
def show(bisector, browser):
    """Opens the page that a command prints, and checks what holds for every page."""
    def run(command, *args, status=None, width=1280, **options):
        done = bisector(command, "--format", "html", *args, status=status, text=False)
        text = done.stdout.decode()
        page = pathlib.Path(f"page-{len(list(pathlib.Path().glob('page-*')))}.html")
        page.write_text(text, encoding="utf-8")
        browser.open(page, PHONE, **options)
        assert browser.complaints() == []
        assert set(browser.each("*", "it.localName")) <= ELEMENTS
        assert len(browser.each("script, h1, footer")) == 3
        assert not re.search(r"[>=\s-](nan|inf)\b|\(null\)", text.partition("<main>")[2]
                             .partition("<details id='text'>")[0].replace("--max-runs inf", ""))
        assert all(browser.each("a[href]", "!!document.querySelector(it.getAttribute('href'))"))
        ids = browser.each("[id]:not(table)", "it.id")
        assert len(ids) == len(set(ids))
        for each_width in (PHONE, width):
            browser.resize(each_width)
            assert not any(browser.each("html, .table", "it.scrollWidth > it.clientWidth + 1"))
        return len(text)
    return run


def headline(browser):
    return browser.find("h1").text


def is_on_screen(browser, selector):
    """Whether the middle of the first such element is what shows there, with no scrolling."""
    return browser.each(selector, """(box => it.contains(document.elementFromPoint(
        box.x + box.width / 2, box.y + box.height / 2)))(it.getClientRects()[0])""")[0]


def click_middle(browser, element):
    """Clicks whatever is on top there, and returns the element that this leads to."""
    browser.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
    ActionChains(browser.driver, duration=0).move_to_element(element).click().perform()
    return browser.find(":target")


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


@BOTH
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
    click_middle(browser, browser.find(".chart a[href='#log-8'] .fail"))
    assert "not ok 3 - fourth" in browser.find("#log-8 pre").text
    assert browser.each("#log-20 li") == ["late", "fourth"]


def long_name(number):
    return f"sched.energy_model.EnergyModelWakeMigration.test_task_placement[cpus={number}]"


@BOTH
def test_a_run_leads_to_the_log_of_each_case_and_cluster(bisector, browser, show):
    rules = {10: "n % 12 == 0", 150: "n > 20 && n <= 32", 290: "n == 24"}
    tap_suite(bisector, "r.xz", 50, {long_name(i): rules.get(i, "0") for i in range(300)})
    for width in (PHONE, 1280):
        show("report", "r.xz", status=1, width=width)
        assert browser.rows("worst")[0][:4] == [long_name(150), "12/50", "24.0%", "#21"]
        assert all(is_on_screen(browser, f"#worst tbody tr > :nth-child({n})") for n in (1, 3, 4))
        assert browser.press(Keys.TAB).text == "#21"
        browser.press(Keys.ENTER)
        assert browser.find(":target mark").text == f"not ok 151 - {long_name(150)}"
        assert is_on_screen(browser, ":target mark")
    for row, number in enumerate((150, 10, 290), 1):
        log = click_middle(browser, browser.find(f"#cases tbody tr:nth-child({row}) a"))
        assert long_name(number) in log.text
        assert browser.each(":target mark") == [f"not ok {number + 1} - {long_name(number)}"]
    assert browser.each("rect.cluster", "[it.getAttribute('x'), it.getAttribute('width')]") == [
        ["40.000%", "24.000%"]]
    click_middle(browser, browser.find(".prose.warn a"))
    assert browser.each(":target mark") == [f"not ok 151 - {long_name(150)}"]


@BOTH
def test_the_keyboard_skips_charts_and_reaches_each_section(browser, show):
    show("run", "-n", 45, *sh("echo error: broke; exit 1"), status=1)
    section = "Logs by iteration"
    links_before = 1 + browser.each("nav a").index(section)  # the worst case's comes first
    assert browser.press(Keys.TAB * (links_before + 1)).text == section
    assert browser.press(Keys.ENTER, Keys.TAB, Keys.ENTER).text.startswith("bad #1 ")
    assert browser.find("#log-1 mark").is_displayed()
    assert set(browser.each(".chart a[href]", "it.tabIndex")) == {-1}


def test_each_message_has_a_log_of_its_own(browser, show):
    write("tap", "1..2\nnot ok 1 - one\n  ---\n  message: no carrier\n  ...\n"
          "not ok 2 - two\n  ---\n  message: out of memory\n  ...\n")
    write("steps.yml", "steps: [{class: test, results: tap, cmd: cat tap}]")
    show("run", "--steps", "steps.yml", "-n", 2, status=1)
    assert browser.column("worst", 4) == browser.column("failures") == ["no carrier",
                                                                        "out of memory"]
    assert browser.each("#failures a", "document.querySelector(it.hash + ' mark').textContent") == [
        "not ok 1 - one", "not ok 2 - two"]


def test_a_result_file_has_messages_but_no_logs(browser, show):
    junit("r.xml", {"steady": False, "slow": True})
    show("report", "r.xml", status=1)
    assert browser.rows("worst") == [["slow", "1/1", "100%", "#1", "timed out after 30 s"]]
    assert not browser.each("#worst a")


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
    assert browser.each("#log-1 pre", "it.textContent") == ["\nred \\xff\n" + MARKUP + "\n"]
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


@BOTH
def test_a_comparison_sorts_and_filters(browser, show, two_reports):
    show("compare", *two_reports, status=1)
    assert headline(browser) == "The failure rate of worse rose from 2.5% to 75.0%"
    assert browser.rows("differences")[0][:5] == [
        "worse", "regression", "1/40 2.5%", "30/40 75.0%", "+72.5"]
    names = browser.column("differences")
    assert (names[:2], names[-1]) == (["worse", "added"], "better")
    browser.sort("differences", "Adjusted p")
    assert browser.column("differences")[:2] == ["worse", "better"]
    browser.sort("differences", "Finding")
    names = browser.column("differences")
    assert (names[:3], names[-1]) == (["worse", "added", "gone"], "better")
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


@BOTH
def test_the_labels_of_a_scale_are_at_its_ends(browser, show):
    show("compare", "0/40", "40/40", status=1)
    assert browser.each(".scale span") == ["−100", "0", "+100"]
    low, zero, high, line = browser.each(".scale span, .range", """(range => (
        range.selectNode(it.localName == 'svg' ? it : it.firstChild),
        range.getBoundingClientRect().toJSON()))(new Range())""")
    assert [low["left"], zero["left"] + zero["right"], high["right"]] == pytest.approx(
        [line["left"], line["left"] + line["right"], line["right"]], abs=2)


@BOTH
def test_a_phone_shows_the_new_rate_with_its_title(browser, show):
    show("compare", "1/40", "30/40", status=1, width=PHONE)
    cell = "#differences td:nth-child(4)"
    browser.evaluate("arguments[0].scrollIntoView()", browser.find("#differences"))
    assert browser.each(cell) == ["30/40 75.0%"] and is_on_screen(browser, cell)
    assert "New failed" in browser.each(cell, "getComputedStyle(it, '::before').content")[0]


@pytest.mark.parametrize("rule, failures, status", [("1", 30, 125), ("n > 20", 10, 0)])
def test_a_new_case_that_fails_does_not_look_good(bisector, browser, show, rule, failures, status):
    shared = {"steady": "0", "always": "1"}
    tap_suite(bisector, "old.xz", 30, shared)
    tap_suite(bisector, "new.xz", 30, shared | {"added": rule})
    show("compare", "old.xz", "new.xz", status=status)
    assert headline(browser) == f"The new case added failed {failures} of 30 times"
    assert browser.each(".answer.warn")
    assert browser.rows("differences")[0][:2] == ["added", "only in new, fails"]
    told = "'added' never passes" if status else "added, 10 of 30 times"
    assert told in bisector("compare", "old.xz", "new.xz").stdout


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


@BOTH
def test_a_bisection(browser, show):
    ids = flaky_history(40, lambda i: 70 * phase(i, 27))
    show("bisect", ids[0], ids[-1], "--confidence", 99.9, "--switch-cost", 5, "--", "./test.sh",
         status=0)
    assert headline(browser).startswith(f"{ids[27][:12]} raised the failure rate from 0% to ")
    assert [row[:2] for row in browser.rows("tested") if "culprit" in row[1]] == [
        [ids[27][:12], "Change 27 culprit"]]
    assert browser.each("line.flag", "it.getAttribute('x1')") == [f"{100 * 27.5 / 40:.2f}%"]
    assert len(browser.each(".chart circle")) == len(browser.rows("tested"))
    assert any(MARKUP in log for log in browser.each("section pre"))


def test_a_metric_is_drawn_on_a_scale_with_its_culprit(browser, show):
    ids = make_line(".", 10, lambda i: {"out": f"size {100 + 20 * phase(i, 6)}\n"})
    measure = "--measure", r"size=size (\S+)"
    show("bisect", ids[0], ids[-1], *measure, "--metric", "size", "--", "cat", "out", status=0)
    assert browser.each(".tick") == ["100", "120"]
    assert browser.each("text.flag", "[it.textContent, it.getAttribute('x')]") == [
        [ids[6][:12], "65.00%"]]
    show("run", "-n", 2, *measure, "--", "echo", "size 2.5", status=0)
    assert browser.each("figure:last-of-type .tick")[-3:] == ["0", "1.5", "3"]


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
    assert "The search stopped before it was done here" in browser.each("#unlocated-1 + p")[0]
    show("transitions", "--resume", "--skip", "yield", status=0)
    assert browser.each("figure a", "it.getAttribute('href')") == ["#change-1", "#change-2"]
    assert browser.each("circle.change", "it.getAttribute('cx')")[0] == f"{100 * 17.5 / 60:.2f}%"
    assert browser.each(".diff > *")[:2] == ["-12 passed", "+" + MARKUP]
    assert [row[::3] for row in browser.rows("timeline")] == [["parser", "2"], ["steady", "0"]]


@BOTH
def test_each_mark_opens_its_own_change(browser, repo, show):
    ids = make_line(".", 100, lambda i: {"out": f"{phase(i, 97, 98, 99)}\n"})
    repo.git("checkout", "-qb", "topic")
    merged = [repo.commit({"out": f"topic {n}\n"}, f"Topic {n}") for n in range(2)]
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    show("transitions", ids[0], "main", "--descend", "--", "cat", "out", status=0, width=PHONE)
    headings = browser.each("h3[id^=change]")
    assert all(f"-> {commit[:12]}" in "".join(headings) for commit in ids[97:] + merged)
    for place, count in (("figure", len(headings)), ("#timeline", 4)):
        marks = browser.each(f"{place} circle.change", "[it, it.nextSibling.textContent]")
        assert len(marks) == count
        for mark, number in marks:
            assert click_middle(browser, mark).text.startswith(f"{number}. ")


def test_a_change_among_untestable_commits_says_so(bisector, browser, show):
    ids = make_line(".", 12, lambda i: {"t": ["echo old", "exit 125", "echo new"][phase(i, 5, 7)]})
    show("transitions", ids[0], ids[-1], "--", "sh", "t", status=125)
    assert "next to commits that could not be tested" in browser.each("#unlocated-1 + p")[0]
    assert [pair["reason"] for pair in bisector.json("report")["unlocated"]] == ["untestable"]


@BOTH
def test_an_unfinished_search_draws_no_rate_where_nothing_ran(bisector, browser, show):
    ids = flaky_history(200, lambda i: 10)
    show("transitions", "--rates", ids[0], ids[-1], "--max-runs", 70, "--switch-cost", 5, "--",
         "./test.sh", status=125)
    answer = bisector.json("report")
    visited = [commit["index"] for commit in answer["visited"]]
    assert browser.each("rect.band", "[it.getAttribute('x'), it.getAttribute('width')]") == [
        [f"{index / 2:.3f}%", "0.500%"] for index in visited]
    assert browser.rows("levels")[0][1:3] == [str(visited[-1] + 1), str(len(visited))]
    assert "used up its runs" in browser.each("#unlocated-1 + p")[0]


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


@BOTH
def test_values_within_the_tolerance_are_not_marked(browser, show):
    program = """\
        def total(count: int) -> int:
            for index in range(9):
                state = ({fraction}, index{change}, {fraction})
            return 0
        """
    write("old.py", program.format(fraction="index / 10", change=""))
    write("new.py", program.format(fraction="index / 10 + 1e-9", change=" % 7"))
    show("diverge", "old.py", "new.py", "--function", "total", "--poi", "3:state=3:state",
         "--tolerance", "1e-6", "--cases", 5, status=1, width=PHONE)
    assert browser.each("mark") == ["7", "0", "8", "1"]
    browser.evaluate("arguments[0].scrollIntoView({block: 'center'})", browser.find(".marked"))
    assert all(is_on_screen(browser, f".marked {part}")
               for part in (":nth-child(2) mark", ":nth-child(3) mark", ".badge"))


@pytest.mark.slow
def test_history_is_a_grid_that_leads_to_the_failures(show, browser):
    for night in range(60):
        junit(f"n/{night}.xml", suite(night), night)
    show("history", "n", status=1)
    assert headline(browser) == "3 cases got worse and have not recovered"
    assert len(browser.each("#grid tbody tr")) == 7
    assert len(browser.each("#grid tbody tr:first-child a rect.fail")) == 10
    assert len(browser.each("#grid text.change")) == 5
