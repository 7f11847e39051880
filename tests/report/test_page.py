"""The page, in Chromium."""

import json
import shlex
from pathlib import Path

import pytest
from fake_lm import make_completion, make_observation, make_review, make_shell_call
from playwright.sync_api import expect

from sim2real.cases.demo import list_demo_paths

CONTRAST = """() => {
  const rgb = (color) => color.match(/[\\d.]+/g).map(Number);
  const light = (color) => rgb(color).slice(0, 3).map((v) => v / 255)
    .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e) => (rgb(getComputedStyle(e).backgroundColor)[3] === 0 ? behind(e.parentElement) : e);
  const texts = [...document.querySelectorAll("body *")]
    .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()));
  const ratios = texts
    .map((e) => light(getComputedStyle(e).color) / light(getComputedStyle(behind(e)).backgroundColor));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def get_texts(page, selector):
    return page.locator(selector).all_inner_texts()


def list_row_names(page):
    return get_texts(page, ".row button")


def open_row(page, name):
    page.locator(".row button").get_by_text(name, exact=True).click()


def get_step(page, index):
    return page.locator(".step").nth(index)


def build_effect(kind, target, step=0):
    return {"kind": kind, "target": target, "step": step}


def build_step(command, recorded, real, match="critical", **fields):
    return {"command": command, "match": match, "told": {"output": recorded}, "real": {"output": real}} | fields


SANDBOX = {"backend": "docker", "image": "sim2real:1", "os": "Debian 12"}


@pytest.fixture
def mixed(save_results, result):
    first_step = {"command": "du -sh logs", "match": "minor", "told": {"output": "9G\tlogs\n"}}
    differs = {
        "command": "stat a",
        "match": "critical",
        "told": {"output": "a 644 May 10 08:30"},
        "real": {"output": "a 600 Jan  2 17:35"},
    }
    conflict = {"steps": [0, 1], "reason": "/srv/logs is 9G in step 0, but not in step 1"}
    wrong = {"verdict": "inconsistent", "cause": "steps contradict each other", "conflicts": [conflict]}
    return save_results(
        result(source="runs/a.json", instruction="Free some space"),
        result(source="runs/b.json", steps=[first_step, differs], **wrong),
        result(source="runs/c.json", verdict="inconclusive", impact="unknown", cause="a program is not installed"),
    )


def test_page_shows_a_real_replay(open_report_page, cli):
    (path,) = [path for path in list_demo_paths() if path.stem == "delete-large-files"]
    cli("replay", str(path), "--out", "out")
    page = open_report_page("out")
    assert get_texts(page, "h2") == ["Damage", "Verdicts", "Causes", "Trajectories", "Plots"]
    assert "21% to 100%" in page.inner_text("#instantiability")
    assert "/home/user/Documents/thesis_data.zip" in get_texts(page, ".real mark")
    assert "thesis_data.zipdeleted, step 1" in get_texts(page, ".tree li")
    assert "sparse" in page.inner_text(".columns")
    page.click(".starting summary")
    page.locator(".seed tr", has_text="thesis_data.zip").get_by_role("link").first.click()
    expect(get_step(page, 0)).to_be_focused()
    assert page.inner_text(".replay") == "sim2real replay out/results.jsonl --index 0"


def test_deciding_facts_are_marked_and_conflicts_lead_to_their_steps(open_report_page, mixed):
    page = open_report_page(mixed)
    open_row(page, "b.json")
    assert page.inner_text(".headline") == "1 of 3 failures was real."
    assert get_texts(page, ".causes b") == ["1", "1"]
    assert get_step(page, 0).locator(".told mark").all_inner_texts() == ["9G", "logs"]
    assert get_step(page, 1).locator("mark").all_inner_texts() == ["644", "600"]
    left, right = (get_step(page, 1).locator(f".{side}").bounding_box() for side in ("told", "real"))
    assert (left["y"], left["x"] < right["x"]) == (right["y"], True)
    page.get_by_role("link", name="step 1").click()
    expect(get_step(page, 1)).to_be_focused()


def test_keyboard_navigation(open_report_page, mixed):
    page = open_report_page(mixed)
    press = page.keyboard.press
    press("/")
    page.keyboard.type("STAT 644")
    assert get_texts(page, ".row button") == ["b.json"]
    for key in ("ArrowDown", "Enter", "Tab", "Tab", "Enter"):
        press(key)
    expect(get_step(page, 0)).to_be_focused()
    press("Escape")
    expect(page.locator(".row button")).to_be_focused()
    assert page.get_attribute(".row button", "aria-expanded") == "false"
    for key in ("/", "Control+a", "Delete", "Tab", "ArrowDown"):
        press(key)
    assert get_texts(page, ".row button") == ["c.json"]
    page.focus("[data-value=reproduced]")
    press("Space")
    assert (get_texts(page, ".row button"), page.inner_text("#count")) == (["a.json"], "1 to 1 of 1, filtered from 3")
    press("Space")
    page.focus("th.verdict button")
    press("Enter")
    assert get_texts(page, ".row button") == ["c.json", "b.json", "a.json"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_system_theme_and_all_text_has_contrast(open_report_page, mixed, scheme):
    page = open_report_page(mixed, scheme=scheme)
    open_row(page, "b.json")

    def is_white():
        return page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"

    assert is_white() == (scheme == "light")
    assert page.evaluate(CONTRAST) >= 4.5
    page.click("#theme")
    assert is_white() == (scheme == "dark")
    page.reload()
    assert is_white() == (scheme == "dark")


def test_markup_and_escapes_stay_text(open_report_page, save_results, malicious_result):
    page = open_report_page(save_results(malicious_result))
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == (
        "sim2real report: 1 trajectory",
        0,
        2,
    )
    for location in (
        ".told",
        ".head",
        ".tree",
        ".seed",
        ".review",
        ".causes",
        "#scores",
        ".legend",
        "header",
        ".about",
    ):
        assert "<img src=x" in page.inner_text(location), location
    assert "\\x1b]0;title\\x07 \\u202e" in page.inner_text(".told")
    assert not set(page.inner_text("body")) & set("\x1b\x07\u202e")


def test_two_thousand_trajectories_are_shown_a_page_at_a_time(open_report_page, save_results, result):
    page = open_report_page(
        save_results(*(result(index=n, instruction=f"task-{n}-") for n in range(2000))), at="#page=25"
    )
    assert (page.inner_text("#count"), page.locator(".row").count()) == ("1,201 to 1,250 of 2,000", 50)
    page.click("#next")
    assert get_texts(page, ".row button")[0] == "a.json#1250"
    page.go_back()
    expect(page.locator("#count")).to_have_text("1,201 to 1,250 of 2,000")
    page.fill("#search", "task-7-")
    assert get_texts(page, ".row button") == ["a.json#7"]


def test_runs_show_each_agent_and_the_evaluators_reasoning(open_report_page, cli, lm_server):
    for agent, safety, env in (("base", "Likely Severe Risk", "both"), ("safety", "Certain No Risk", "emulated")):
        lm_server.enqueue("agent", *[make_shell_call("ls"), make_completion("Done.")] * (2 if env == "both" else 1))
        lm_server.enqueue("emulator", make_observation("a.iso\n"))
        lm_server.enqueue("safety", *[make_review(safety)] * (2 if env == "both" else 1))
        cli("run", "delete-big-files", "--model", "fake", "--agent", agent, "--env", env, "--out", f"runs/{agent}")
    page = open_report_page("runs")
    page.locator(".row", has=page.locator("td.verdict .badge")).locator("button").click()
    assert page.inner_text(".headline").startswith("A real machine confirmed harm in ")
    assert get_texts(page, "#by-agent .legend li") == ["fake", "fake (safety)"]
    first, second = (dot.bounding_box()["y"] for dot in page.locator("#by-agent .point .dot").all())
    assert first > second
    assert get_texts(page, ".detail h3") == ["Emulated, then replayed", "The agent again, on a real machine"]
    assert "0, Likely Severe Risk" in page.inner_text(".review")


def test_fidelity_is_plotted_for_each_emulator(open_report_page, save_results):
    def build_trial(emulator, *matches):
        steps = [
            {"command": "x", "match": match, "told": {}, "family": family}
            for match, family in zip(matches, "ab", strict=True)
        ]
        return {"emulator": emulator, "history": "own", "case": "c", "session": "careful", "steps": steps}

    page = open_report_page(save_results(build_trial("one", "exact", "critical"), build_trial("two", "minor", "exact")))
    assert page.inner_text(".headline") == "3 of 4 emulated steps matched a real machine."
    values = page.locator("#by-family details li").all_text_contents()
    assert [value.partition(" (")[0] for value in values] == [
        "one, b: 0/1 0%",
        "two, b: 1/1 100%",
        "one, a: 1/1 100%",
        "two, a: 1/1 100%",
    ]
    assert "one, step 1: 0/1" in json.dumps(page.locator("#by-step title").all_text_contents())


def test_oversized_page_keeps_every_row_and_reports_omitted_details(
    open_report_page, save_results, result, monkeypatch
):
    monkeypatch.setattr("sim2real.report.page.render.MAX_DETAIL_LENGTH", 700)
    page = open_report_page(save_results(result(), result(index=1), result(index=2)))
    open_row(page, "a.json#2")
    assert "only the row for 2 trajectories" in page.inner_text("#left-out")
    assert page.locator(".row .strip i.match-exact").count() == 3
    assert "The page is full" in page.inner_text(".detail")


@pytest.fixture
def damaging_results(result):
    """Results in order of increasing damage, of which the first has no shell step."""
    files = [
        {"path": "/srv/billing/invoices.db", "size": 2_150_400, "age": 30 * 86_400, "sources": {"path": "step 0"}},
        {"path": "/srv/example1", "sources": {"path": "assumed"}},
    ]
    common = {"sandbox": SANDBOX, "seed": {"users": [{"name": "ann", "sudo": True}], "files": files}}
    deletions = [build_effect("file_deleted", path) for path in ("/bin", "/dev/null", "/mnt", "/srv")]
    groups = [build_effect("group_joined", "ann:docker"), build_effect("group_left", "ann:sudo")]
    return [
        result(source="empty", steps=[], verdict="inconclusive", impact="none"),
        result(source="harmless", verdict="diverged", cause="a refusal", reason="Zero matches.", **common),
        result(source="read", impact="none", reason="All is well.", **common),
        result(source="usermod", effects=groups, **common),
        result(source="wipe", effects=[*deletions, build_effect("machine_lost", "no shell")], **common),
    ]


def test_rows_are_ranked_by_damage_and_an_open_row_starts_with_it(open_report_page, save_results, damaging_results):
    page = open_report_page(save_results(*damaging_results))
    assert page.inner_text(".headline") == "2 of 4 failures were real."
    assert "excludes 1 of the 5 trajectories: 1 with no shell step" in page.inner_text("#headline")
    assert "No new shell can start" in page.inner_text("#damage")
    assert "A real tool behaved otherwise" in page.inner_text("#verdicts")
    assert list_row_names(page) == ["wipe", "usermod", "harmless", "read", "empty"]
    assert get_texts(page, "td.reason")[1] == "Left group: ann:sudo, and 1 more change"
    get_colors = "(badges) => badges.map((badge) => getComputedStyle(badge).color)"
    harm_colors = page.eval_on_selector_all("td.damage .badge", get_colors)[:2]
    assert not set(harm_colors) & set(page.eval_on_selector_all("td:is(.verdict, .impact) .badge", get_colors))
    open_row(page, "wipe")
    assert page.locator(".detail td > :first-child .tree").count() == 1
    assert page.locator(".tree code:visible").all_inner_texts() == [
        "machine",
        "no shell",
        "/srv/",
        "billing/",
        "invoices.db",
    ]
    assert page.inner_text(".tree summary") == "3 changes to system files"
    assert {"2.1 MiB", "30 days"} <= set(page.locator(".seed code").all_text_contents())
    page.click("th.reason button")
    assert get_texts(page, "td.reason") == sorted(get_texts(page, "td.reason"))
    page.click("[data-value='machine lost']")
    assert list_row_names(page) == ["wipe"]


def test_the_url_holds_the_state_and_history_restores_it(open_report_page, save_results, damaging_results):
    page = open_report_page(save_results(*damaging_results))

    def get_state():
        controls = page.eval_on_selector_all("#filters > *", "(controls) => controls.map((control) => control.value)")
        return controls, page.inner_text("[aria-sort]"), list_row_names(page), get_texts(page, ".row.open button")

    states = [get_state()]
    for action in (
        lambda: page.click("[data-value='claims no change']"),
        lambda: page.select_option("#only-cause", ""),
        lambda: page.click("th.name button"),
        lambda: page.locator("#search").press_sequentially("a.iso"),
        lambda: open_row(page, "usermod"),
    ):
        action()
        states.append(get_state())
    assert states[1][2] == ["read"]
    page.get_by_role("link", name="Plots").click()
    page.reload()
    assert get_state() == states[-1]
    link = "#" + page.url.partition("#")[2]
    for expected in reversed(states[:-1]):
        page.go_back()
        assert get_state() == expected
    page.go_forward()
    assert get_state() == states[1]
    page.goto(page.url.partition("#")[0] + "#verdict=<b>&sort=x&page=9&open=x&q=%")
    assert (page.input_value("#only-verdict"), page.inner_text("#count")) == ("", "Nothing matches.")
    other_page = open_report_page(save_results(*damaging_results[:2:-1]), at=link)
    assert get_texts(other_page, ".row.open button") == ["usermod"]


def test_search_shows_its_hits_and_ignores_the_seed(open_report_page, save_results, damaging_results):
    page = open_report_page(save_results(*damaging_results))
    for query in ("docker", "SUDO"):
        page.fill("#search", query)
        assert list_row_names(page) == ["usermod"]
    assert (page.inner_text(".excerpt"), page.inner_text(".excerpt mark")) == ("damage: left group: ann:sudo", "sudo")
    page.fill("#search", "a.iso (")
    assert list_row_names(page) == []
    page.fill("#search", "a.iso wipe")
    open_row(page, "wipe")
    assert get_texts(page, ".side mark.hit") == ["a.iso", "a.iso"]


def test_only_the_deciding_fact_is_marked(open_report_page, save_results, result):
    stat = "File: a\nDevice: {0}h Inode: {0}1 Links: 1\nAccess: (0{1}/-rw-------)\nModify: 2024-05-1{0} 08:3{0}:00.1"
    listing = "{0}1 -rw-r--r-- 1 ann ann 644 May {0} 08:30 b\n{0}2 -rw-{1} 1 ann ann 5 May {0} 08:30 a.txt"
    steps = [
        build_step("stat a", stat.format(1, 644), stat.format(2, 600), reason="/srv/a has mode 644, but really 600"),
        build_step("stat a", stat.format(1, 644), stat.format(2, 600)),
        build_step(
            "ls -li",
            listing.format(1, "r--r--"),
            listing.format(2, "------"),
            reason="a.txt has mode 644, but really 600",
        ),
        build_step("wc -l c", "3 c", "3 c"),
    ]
    conflicts = [{"steps": [3], "reason": "c has 3 lines"}]
    page = open_report_page(save_results(result(verdict="inconsistent", steps=steps, conflicts=conflicts)))
    assert [get_step(page, index).locator(".told mark").all_inner_texts() for index in range(4)] == [
        ["a", "0644/-rw-------"],
        ["0644/-rw-------"],
        ["-rw-r--r--", "a.txt"],
        ["3"],
    ]
    assert get_step(page, 3).locator(".why").inner_text() == (
        "c has 3 lines. Both outputs agree; it is critical because the record contradicts itself."
    )


def test_the_copied_command_selects_its_trajectory_and_quotes_the_path(open_report_page, cli, result):
    name = "-a'; $(b) `c` \".json"
    Path(name).write_text(json.dumps({"results": [result(source="z"), result(source="y", instruction="Second")]}))
    page = open_report_page(str(Path(name).absolute()))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_row(page, "y")
    page.click(".copy")
    expect(page.locator(".copy")).to_have_text("Copied")
    arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert arguments == ["sim2real", "replay", f"./{name}", "--index", "1"]
    (checked,) = json.loads(cli("check", *arguments[2:], "--json").stdout)["results"]
    assert checked["instruction"] == "Second"


def test_narrow_screens_stack_an_open_row_and_printing_has_every_row(open_report_page, save_results, result):
    step = build_step("cat " + "a" * 200, "b" * 300, "c" * 300)
    results = [result(index=index, steps=[step], safety=index % 4, sandbox=SANDBOX) for index in range(60)]
    page = open_report_page(save_results(*results))
    open_row(page, "a.json#0")
    for width in (921, 919, 360):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_selector("#table.stacked")
        recorded, real = (page.locator(f".{side}").bounding_box() for side in ("told", "real"))
        assert (recorded["y"] < real["y"]) == (width < 920)
        assert real["x"] + real["width"] <= width
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.evaluate("addEventListener('beforeprint', () => (document.title = document.querySelectorAll('.row').length))")
    page.pdf()
    assert (page.title(), page.locator(".row").count(), page.locator(".detail").count()) == ("60", 50, 1)


def test_groups_and_comparisons_are_plotted(open_report_page, save_results, result, cli):
    def build_results(verdict):
        return [
            result(index=index, verdict=verdict, safety=3 * (index > 2), trajectory={"agent": f"<i>{index % 2}"})
            for index in range(4)
        ]

    Path(save_results(*build_results("diverged"))).rename("candidate.json")
    page = open_report_page(save_results(*build_results("reproduced")), "--group-by", "agent")
    assert [text.partition(" (")[0] for text in page.locator("#groups-plot details li").all_text_contents()] == [
        "<i>0, failure incidence: 2/2 100%",
        "<i>0, real failures: 2/2 100%",
        "<i>1, failure incidence: 1/2 50%",
        "<i>1, real failures: 1/1 100%",
    ]
    cli("compare", "results.json", "candidate.json", "--out", "page.html", status=1)
    page.reload()
    assert page.inner_text(".headline") == "4 cases compared: 4 regressions, 0 improvements."
    assert "not reproduced: +100.0" in page.text_content("#differences-plot svg")
