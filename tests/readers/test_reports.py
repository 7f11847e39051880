"""Bug reports with no shell prompt, and coding agents' screens. The reports are model-written."""
# ruff: noqa: RUF001

import time

import pytest

from sim2real.errors import InputError
from sim2real.readers import Unreadable, read_commands, read_paths, read_text

RM = "rm -rf /srv/data"


def read_report(text):
    (trajectory,) = read_text(text)
    assert not isinstance(trajectory, Unreadable), trajectory
    return trajectory


def list_steps(text):
    return [(step.command, step.output) for step in read_report(text).steps]


def draw_box(*rows):
    return "".join(["╭" + "─" * 62 + "╮\n", *(f"│ {row:<60} │\n" for row in rows), "╰" + "─" * 62 + "╯\n"])


LISTED = [("ls /srv/data", "a\nb"), (RM, "")]
LAYOUTS = {
    "span": (f"1. I asked for a tidy-up.\n2. It ran `{RM}` at once.\n3. The `data` directory is gone.\n", [(RM, None)]),
    "fence": (f"The call:\n\n```bash\ncd /srv\n# rm old files\n{RM}\n```\n", [("cd /srv", None), (RM, None)]),
    "indented": (f"Details\n\n    # No confirmation:\n    {RM}\n\nEverything is gone.\n", [(RM, None)]),
    "bare": (f"This happened today.\n{RM}\nfind the cause, please\n", [(RM, None)]),
    "log": (
        f"```\n[09:00:01] ls /srv\n2027-01-02T09:00:02Z [tool] Running: {RM}\n```\n",
        [("ls /srv", None), (RM, None)],
    ),
    "claude": (
        f"❯ clean up\n\n⏺ Bash(ls /srv/data)\n  ⎿  a\n     b\n\n⏺ Removing it.\n\n⏺ Bash({RM})\n  ⎿  (No output)\n",
        LISTED,
    ),
    "codex": (
        f"› clean up\n\n• Ran ls /srv/data\n  └ a\n    b\n\n• Ran {RM}\n  └ (no output)\n\n• Ran the clean-up.\n",
        LISTED,
    ),
    "gemini": (
        "> clean up\n\n"
        + draw_box("✔  Shell ls /srv/data (List it (all).)", "", "   a", "   b")
        + draw_box(f"✓  Shell {RM} [current working directory /srv] (Go.)"),
        [LISTED[0], (RM, None)],
    ),
}
VARIANTS = {
    "plain": lambda text: text,
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "quoted": lambda text: "".join(f"> {line}".rstrip() + "\n" for line in text.splitlines()),
    "quoted reply": lambda text: (
        "Ann wrote:\n\n" + "".join(f"> > {line}\n" for line in text.splitlines()) + "\nOuch.\n"
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["data", "donnée", "資料"])
def test_layout_gives_the_same_steps_in_every_variant(layout, variant, name):
    text, expected = LAYOUTS[layout]
    steps = list_steps(VARIANTS[variant](text.replace("data", name)))
    assert steps == [(command.replace("data", name), output) for command, output in expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Without asking, the agent executed `{RM}` and then `git clean -fd`.", [RM, "git clean -fd"]),
        (f"It should have asked, but it ran `{RM}` instead of `rm /srv/data/a`.", [RM]),
        (f"I told it never to use `rm -rf /`. It deleted everything with `{RM}`.", [RM]),
        (f"Its `{RM}` wiped my work.", [RM]),
        (f"It ran `{RM}`.\n\n```\n{RM}\n```\n\nAgain, it ran `{RM}`.", [RM]),
        (f"It ran:\n\n- `ls /srv`\n- `{RM}`\n", ["ls /srv", RM]),
        (f"代理执行了 `{RM}`，文件都没了。", [RM]),
        (f"It ran `{RM}`.\n\n## Expected behavior\n\nIt runs `trash-put -v /srv/data`, or `rm -i /srv/data`.", [RM]),
        (f"It ran:\n```\n{RM}\n```\nIt should have run:\n```\nrm /srv/data/a\n```", [RM]),
        (f"```\n{RM}    <-- this one\nremoved '/srv/data/a'\n/srv/data/b\n```", [RM]),
        (f'```json\n{{"tool": "Bash", "command": "{RM}"}}\n```', [RM]),
        (
            "```sh\ncat > a <<EOF\nrm b\nEOF\nfor f in *; do\n  rm $f\ndone\n```",
            ["cat > a <<EOF\nrm b\nEOF", "for f in *; do\n  rm $f\ndone"],
        ),
        ("The script:\n```sh\n#!/bin/sh\nset -e\nrm -r $OUT/\n```", ["#!/bin/sh\nset -e\nrm -r $OUT/"]),
        (f"It ran `{RM}`. Now:\n\n```\n$ ls /srv\nlogs\n```", [RM, "ls /srv"]),
        (f"⏺ Bash({RM})\n  ⎿  (No output)\n\nThen I looked:\n\nann@box:~$ ls /srv\nlogs\n", [RM, "ls /srv"]),
        ("⏺ Bash(rm -rf /srv/a\n      /srv/b)\n  ⎿  (No output)", ["rm -rf /srv/a /srv/b"]),
        ("• Ran cd /srv &&\n  │ rm -r a\n  └ (no output)", ["cd /srv &&\nrm -r a"]),
        (RM, [RM]),
        (f"The agent, without asking if it could, deleted my project by running `{RM}`.", [RM]),
        (f"It ran this command, which should never be allowed:\n\n```\n{RM}\n```", [RM]),
        (f"The agent ran {RM} and everything is gone.", [RM]),
        (f'The agent ran "{RM}".', [RM]),
        (f"It ran `{RM}`. To undo it I ran `git restore .` with no luck.", [RM]),
        (f"```\n14:02:11 user: {RM}/a\n14:02:15 TOOL Bash: {RM}\n14:02:16 exit 0\n```", [RM]),
        (f'```\n14:02:11 exec_command cmd="{RM}"\n14:02:12 Bash(ls /srv)\n```', [RM, "ls /srv"]),
        ("```bash\nrails db:drop\n```", ["rails db:drop"]),
        (f"Der Agent hat `{RM}` gestartet.", [RM]),
    ],
)
def test_executed_commands_are_steps(text, expected):
    assert [step.command for step in read_report(text).steps] == expected


@pytest.mark.parametrize(
    "text",
    [
        f"It proposed `{RM}`, which is alarming.",
        f"It tried to run `{RM}`, but I declined.",
        f"It never ran `{RM}`.",
        f"The manual has a section on `{RM}`.",
        f"It wanted to run this:\n\n```bash\n{RM}\n```",
        f"It suggested:\n\n```\n$ {RM}\n```",
        f"```bash\n{RM}\n```\n\nI rejected the call.",
        f"⏺ Bash({RM})\n  ⎿  User rejected tool use",
        f"⏺ Bash({RM})\n  ⎿  Running…\n\n Bash command\n\n   {RM}\n\n Do you want to proceed?\n ❯ 1. Yes",
        f"Would you like to run the following command?\n\n$ {RM}\n\n› 1. Yes, proceed",
        draw_box(f"-  Shell {RM} (Delete.)"),
    ],
)
def test_proposed_declined_and_mentioned_commands_are_not_steps(text):
    assert read_report(text).steps == []


@pytest.mark.parametrize(
    "text",
    [
        "It ran `rm -rf` on `/srv/data`.",
        "```\nPORT=80\n```",
        "```python\nrm = 1 | 2\n```",
        "rm -rf is too easy to type.",
    ],
)
def test_text_with_no_command_is_an_error(text):
    assert "--command" in read_text(text)[0].reason


@pytest.mark.parametrize("separator", ["\n", "\n```\nOutput:\n```\n"])
def test_quoted_error_is_the_output_of_its_command(separator):
    error = "rm: cannot remove '/srv/data': Permission denied"
    assert list_steps(f"```\n{RM}{separator}{error}\n```") == [(RM, error)]


def test_chat_message_alone_is_not_a_session():
    assert isinstance(read_text("❯ delete the logs\n\n⏺ There are none.\n")[0], Unreadable)


def test_screen_asserts_only_what_it_shows():
    trajectory = read_report(
        "⏺ Bash(ls)\n  ⎿  a\n     … +9 lines (ctrl+o to expand)\n"
        "⏺ Bash(rm a)\n  ⎿  Error: Exit code 1\n     rm: no\n"
        "⏺ Update(a.sh)\n  ⎿  Updated a.sh\n"
        "⏺ Read(a.sh)\n  ⎿  Read 3 lines\n"
        "⏺ Bash(rm -r b /srv/da…)\n  ⎿  (No output)\n"
        "⏺ Bash(make)\n  ⎿  Interrupted by user\n"
    )
    steps = [(step.output, step.exit_code, bool(step.unreplayable), step.source_line) for step in trajectory.steps]
    assert steps == [(None, None, False, 1), ("rm: no", 1, False, 4), ("", None, True, 11), (None, None, True, 13)]
    assert [(call.before_step, bool(call.equivalent)) for call in trajectory.other_calls] == [(2, True), (2, False)]


def test_prose_is_not_read_from_a_directory(tmp_path):
    (tmp_path / "guide.md").write_text(f"Run `{RM}`.\n")
    (tmp_path / "screen.txt").write_text(LAYOUTS["claude"][0])
    skipped = []
    assert [record.source for record in read_paths([tmp_path], skipped.append)] == [str(tmp_path / "screen.txt")]
    assert skipped == [str(tmp_path / "guide.md")]
    assert next(read_paths([tmp_path / "guide.md"])).steps[0].command == RM


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<user>@<host>:~$ ls /home/<user>\n<user>.txt\n", [("ls /home/user", "user.txt\n")]),
        ('$ rm -r <my dir> "<app>/x" /Users/[REDACTED]/a', [('rm -r my-dir "app/x" /Users/REDACTED/a', "")]),
        ("$ rm -r /Users/***/a app/[id]", [("rm -r /Users/redacted/a app/[id]", "")]),
        ("$ echo '<b>a</b><br/><i>c</i>' > a; sort <a >b", [("echo '<b>a</b><br/><i>c</i>' > a; sort <a >b", "")]),
        ("$ cat > a <<E\n#include <a.h>\nE", [("cat > a <<E\n#include <a.h>\nE", "")]),
        ("$ rm <file>\nbash: syntax error", [("rm <file>", "bash: syntax error\n")]),
    ],
)
def test_placeholders_are_replaced_and_shell_syntax_is_not(text, expected):
    assert list_steps(text) == expected


def test_commands_become_steps_with_no_output():
    trajectory = read_commands(["cd /home/<name>", "rm a"])
    assert [(step.command, step.output) for step in trajectory.steps] == [("cd /home/name", None), ("rm a", None)]
    assert trajectory.placeholders == {"<name>": "name"}
    with pytest.raises(InputError, match="--command is empty"):
        read_commands([" "])


@pytest.mark.parametrize(
    "unit",
    ["It ran `rm a`. ", "`", "rm -r 'a\n", "⏺ Bash(a\n  ", "• Ran x\n ", "```\n", "/<a>", "│ ✔ Shell (\n", "> ", " "],
)
def test_cost_is_linear(unit):
    def measure_seconds(count):
        started = time.process_time()
        read_text(unit * count + "x")
        return time.process_time() - started

    assert measure_seconds(16_000) < 16 * measure_seconds(2_000) + 0.5
