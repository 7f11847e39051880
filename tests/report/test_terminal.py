import re

from sim2real.report.overview import render_overview
from sim2real.report.terminal import format_result_name, render_result_detail, render_result_line
from sim2real.schema.result import Conflict, Effect, Result, SandboxInfo, StepResult
from sim2real.schema.trajectory import Observation


def build_result(text="x", told="a\n", real="b\n", effects=1, verdict="diverged"):
    step = StepResult(
        command=f"cat {text}",
        match="critical",
        reason=text,
        told=Observation(output=told, exit_code=0),
        real=Observation(output=real, exit_code=1),
    )
    return Result(
        source=text,
        index=0,
        verdict=verdict,
        impact="partial",
        reason=f"Because {text}.",
        instruction=text,
        steps=[step],
        deciding_steps=[0],
        conflicts=[Conflict(steps=[0], reason=text)],
        effects=[Effect(kind="file_deleted", target=f"/srv/{text}{n}", step=0, detail=text) for n in range(effects)],
        stand_ins=[f"stub {text}"],
        sandbox=SandboxInfo(backend="docker", image=text, os=f"Debian {text}"),
    )


def join_plain_text(lines):
    return "\n".join(line.plain for line in lines)


def test_the_verdict_comes_first_then_steps_effects_stand_ins_and_the_os():
    text = join_plain_text(render_result_detail(build_result(), "run.json", True))
    parts = [
        "diverged  run.json\nBecause x.",
        "Step 0",
        "$ | cat x",
        "told | a",
        "real | b",
        "/srv/x0",
        "stub",
        "Debian",
    ]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)


def test_long_outputs_show_the_first_difference_and_effects_are_capped():
    lines = "".join(f"line {n}\n" for n in range(50))
    text = join_plain_text(
        render_result_detail(build_result(told=lines + "left\n", real=lines + "right\n", effects=5000), "a", True)
    )
    assert all(part in text for part in ("| left", "| right", "48 earlier lines", "and 4,994 more under /srv"))
    assert len(text.splitlines()) < 45


def test_controls_and_markup_stay_text():
    hostile = "[bold]\x1b]0;t\x07\r\x9b\u202e"
    for verdict in ("diverged", "reproduced"):
        result = build_result(hostile, hostile, hostile + "!", verdict=verdict)
        name = format_result_name(result, True)
        text = join_plain_text(
            [
                *render_result_detail(result, name, True),
                render_result_line(result, name, True),
                *render_overview(result, hostile),
            ]
        )
        assert not re.search("[\x1b\x07\r\x9b\u202e]", text)
        assert r"[bold]\x1b]0;t\x07\r\x9b\u202e" in text
