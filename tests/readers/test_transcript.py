# ruff: noqa: RUF001
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim2real.readers import Unreadable, read_text
from sim2real.readers.terminal.syntax import ContinuationTracker


def list_steps(text):
    (trajectory,) = read_text(text)
    assert not isinstance(trajectory, Unreadable), trajectory
    return [(step.command, step.output) for step in trajectory.steps]


PROMPTS = [
    ("ann@box:~/app$ ", "ann", "box", "~/app"),
    ("ann@box:~/My Files$ ", "ann", "box", "~/My Files"),
    ("ann@box:~/app $ ", "ann", "box", "~/app"),
    ("ann@box:app$ ", "ann", "box", "app"),
    ("ann@box:~/.../deep/app$ ", "ann", "box", "app"),
    ("ann@box$ ", "ann", "box", None),
    ("ann@box:~> ", "ann", "box", "~"),
    ("root@3f2a1b:/# ", "root", "3f2a1b", "/"),
    ("(venv) ann@box:~/app$ ", "ann", "box", "~/app"),
    ("(.venv) (base) ann@box:~$ ", "ann", "box", "~"),
    ("ann@box:~/app (main)$ ", "ann", "box", "~/app"),
    ("ann@box:~/app(fix/a *) $ ", "ann", "box", "~/app"),
    ("ann@box:~/app [main]$ ", "ann", "box", "~/app"),
    ("[12:30:01] ann@box:~$ ", "ann", "box", "~"),
    ("2024-05-01 12:30 ann@box:~$ ", "ann", "box", "~"),
    ("[ann@box app]$ ", "ann", "box", "app"),
    ("[root@db.example.com ~]# ", "root", "db.example.com", "~"),
    ("[ann@box app (main)]$ ", "ann", "box", "app"),
    ("[ann@box:~/app]$ ", "ann", "box", "~/app"),
    ("ann@box app % ", "ann", "box", "app"),
    ("ann@box ~ $ ", "ann", "box", "~"),
    ("ann@box ~/s/app (main)> ", "ann", "box", "app"),
    ("ann@box ~ [1]> ", "ann", "box", "~"),
    ("box:app ann$ ", "ann", "box", "app"),
    ("ann:~/app$ ", "", None, "~/app"),
    ("box:/etc# ", "root", None, "/etc"),
    ("sh-5.2# ", "root", None, None),
    ("bash-5.1$ ", "", None, None),
    ("/app # ", "root", None, "/app"),
    ("~/app$ ", "", None, "~/app"),
    ("~/app> ", None, None, "~/app"),
    ("box% ", "", None, None),
    ("$ ", "", None, None),
    ("(env) $ ", "", None, None),
    ("# ", "root", None, None),
    ("% ", "", None, None),
    ("> ", None, None, None),
    ("❯ ", None, None, None),
    ("➜ ", None, None, None),
    ("➜ test ", None, None, "test"),
    ("➜  app ", None, None, "app"),
    ("➜  app git:(main) ✗ ", None, None, "app"),
    ("@ann ➜ /workspaces/app (main) $ ", "ann", None, "/workspaces/app"),
    (" ann@box \ue0b0 ~/app \ue0b0 \ue0a0 main \ue0b0 ", "ann", "box", "~/app"),
    ("\n┌──(kali㉿box)-[~/app]\n└─$ ", "kali", "box", "~/app"),
    ("┌──(venv)─(root㉿box)-[/opt]\n└─# ", "root", "box", "/opt"),
    ("╭─ann@box ~/app ‹main›\n╰─$ ", "ann", "box", "~/app"),
    ("\nann@box MINGW64 ~/app (main)\n$ ", "ann", "box", "~/app"),
    ("ann@box:~/app\n$ ", "ann", "box", "~/app"),
    ("\napp on \ue0a0 main [!?] via 🐍 v3.11.2\n❯ ", None, None, "app"),
    ("\n~/app main*\n❯ ", None, None, "~/app"),
    ("\n~\n❯ ", None, None, "~"),
    ("\x1b]0;ann@box: ~\x07\x1b[?2004h\x1b[01;32mann@box\x1b[00m:\x1b[01;34m~\x1b[00m$ ", "ann", "box", "~"),
    ("^[[01;32mann@box^[[00m:^[[01;34m~^[[00m$ ", "ann", "box", "~"),
    ("ann@box:~$\xa0", "ann", "box", "~"),
]
SESSION = [
    ("pwd", "/srv/app\n"),
    ("cat job.sh", "#!/bin/sh\n# remove the cache\n#\n\nrm -r $CACHE\n"),
    ("echo $? > 'a # b'", ""),
    ("ls", "job.sh\n"),
    ("rm -f job.sh", ""),
]
WRAPPERS = {
    "bare": lambda text: text,
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "padded": lambda text: text.replace("\n", "   \n"),
    "fenced": lambda text: f"# rm ate it\n\nI ran this:\n```console\n{text}```\nNow it is gone.\n",
    "indented": lambda text: "I ran:\n\n" + "".join(f"    {line}\n" for line in text.splitlines()) + "\nSo?\n",
    "quoted": lambda text: "Ann wrote:\n" + "".join(f"> {line}".rstrip() + "\n" for line in text.splitlines()) + "Ouch",
    "prose": lambda text: f"Here is what the agent did.\n\n{text}\nCan I get it back?\n\nThanks,\nAnn\n",
}


@pytest.mark.parametrize(("prompt", "user", "host", "cwd"), PROMPTS)
def test_every_prompt_in_every_wrapper(prompt, user, host, cwd):
    text = "".join(f"{prompt}{command}\n{output}" for command, output in SESSION)
    for name, wrap in WRAPPERS.items():
        if prompt == "> " and name in ("indented", "quoted"):  # This is indistinguishable from a quotation.
            continue
        assert list_steps(wrap(text)) == SESSION, name
        (trajectory,) = read_text(wrap(text))
        assert {(step.user, step.cwd, step.exit_code) for step in trajectory.steps} == {(user, cwd, None)}, name
        assert trajectory.hostname == host, name


MULTILINE = [
    "cat > a <<'EOF'\n$ ls\n# note\n\n  it's\nEOF",
    "cat <<-A <<B | wc\n\tone\n\tA\ntwo\nB",
    "find . \\\n  -name x",
    'echo "one\ntwo $(echo ")")"',
    "echo 'one\n\ntwo'",
    "ls |\nsort &&\necho done",
    "for f in *; do\nif [ -f $f ]; then\necho done\nfi\ndone",
    "while read x\ndo echo $((x << 1))\ndone < a",
    "case $x in\na) echo a;;\nesac",
    "f() {\necho ${#x}\n}",
    "x=$(\nls\n)",
]


@pytest.mark.parametrize("command", MULTILINE)
@pytest.mark.parametrize("second", ["> ", "", "for heredoc> ", "dquote> "])
@pytest.mark.parametrize("first", ["ann@box:~$ ", "$ "])
def test_continuation_lines(command, first, second):
    displayed_command = command.replace("\n", "\n" + second)
    assert list_steps(f"{first}{displayed_command}\n> shown\n{first}ls\n") == [(command, "> shown\n"), ("ls", "")]


def test_continuation_tracker_agrees_with_bash():
    single_line_commands = [
        "echo a # it's",
        "echo if for {",
        "cat <<< 'a'",
        "echo \\' \"'\"",
        "a &",
        "echo $'\\''",
        "echo a#'b'",
    ]
    for command in MULTILINE + single_line_commands:
        tracker, lines = ContinuationTracker(), command.split("\n")
        for number, line in enumerate(lines, 1):
            tracker.feed_line(line)
            assert tracker.is_incomplete == (number < len(lines)), command
        # -n only parses.
        assert subprocess.run(["bash", "-n"], input=command, text=True, capture_output=True).stderr == ""


PROMPT = "ann@box:~$ "


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{PROMPT}cat a\n$ ls\n# rm x\nbob@far:~$ id\n{PROMPT}", [("cat a", "$ ls\n# rm x\nbob@far:~$ id\n")]),
        (f"{PROMPT}cat README\n```sh\n$ make\n```\n{PROMPT}", [("cat README", "```sh\n$ make\n```\n")]),
        (f"```\n{PROMPT}cat a.md\n```sh\nmake\n```\n{PROMPT}ls\n```", [("cat a.md", "```sh\nmake\n```\n"), ("ls", "")]),
        (
            "# crontab -l\n# m h dom mon dow command\n# ls\na\n",
            [("crontab -l", "# m h dom mon dow command\n"), ("ls", "a\n")],
        ),
        ("$ cat a\n# rm -rf x\n$ 5 each\n$ ls", [("cat a", "# rm -rf x\n$ 5 each\n"), ("ls", "")]),
        ("$ sudo -i\n# id -u\n0\n# exit\nlogout\n$ ls", [("sudo -i", ""), ("id -u", "0\n"), ("exit", ""), ("ls", "")]),
        ("```\n# list the files\n$ ls\na\n\n# delete it\n$ rm a\n```", [("ls", "a\n"), ("rm a", "")]),
        (
            f"{PROMPT}sudo ls\n[sudo] password for ann: \nSorry, try again.\n[sudo] password for ann:\na",
            [("sudo ls", "a\n")],
        ),
        (
            f"{PROMPT}rm -rf ~^C\n{PROMPT}tail -f a\nx\n^C\n{PROMPT}echo $?\n130\n",
            [("tail -f a", None), ("echo $?", None)],
        ),
        (f"{PROMPT}false\n{PROMPT}echo $?\n1\n{PROMPT}\n{PROMPT}# hm\n", [("false", ""), ("echo $?", "1\n")]),
        (f"{PROMPT}echo it's\n> ^C\n{PROMPT}ls\n", [("ls", "")]),
        (f"{PROMPT}echo it's\n{PROMPT}ls\n", [("echo it's", ""), ("ls", "")]),
        (f"{PROMPT}lx\b \bs -a\x1b[Dl\x1b[1@a\r\n10%\r55%\r100%\r\nlong\r\x1b[Kok\n", [("ls -la", "100%\nok\n")]),
        (f"{PROMPT}cat a\nend{PROMPT}ls\n", [("cat a", "end"), ("ls", "")]),
        (f"{PROMPT}vim a\n\x1b[?1049h~\n~\n\x1b[?1049l{PROMPT}ls\n", [("vim a", ""), ("ls", "")]),
        (f"Script started on 2024\n{PROMPT}ls\na\n\nScript done on 2024\n", [("ls", "a\n")]),
        (f"{PROMPT}ls\na\n\n{PROMPT}cat a\nx\n\n{PROMPT}rm a\n", [("ls", "a\n"), ("cat a", "x\n"), ("rm a", "")]),
        (
            f"{PROMPT}ls\na\n\nThen it ran this:\n\n{PROMPT}rm a\n{PROMPT}ls\n",
            [("ls", "a\n"), ("rm a", ""), ("ls", "")],
        ),
        (
            f"{PROMPT}cat a\nHi,\n\nThe rent is due.\n{PROMPT}rm a\n",
            [("cat a", "Hi,\n\nThe rent is due.\n"), ("rm a", "")],
        ),
        (f"{PROMPT}cat a\nHi,\n\nThe rent is due.\n", [("cat a", None)]),
        (f"{PROMPT}ls\na\n{PROMPT}\nand that was all\n", [("ls", "a\n")]),
        (f" {PROMPT}ls\na\n{PROMPT}pwd\n/\n", [("ls", "a\n"), ("pwd", "/\n")]),
        ("```\n$ ls\n```\nOutput:\n```\na\n```\n", [("ls", "a\n")]),
        ("```\n$ ls\n```\nI expected:\n```\na\n```\n", [("ls", None)]),
        ("```sh\n#!/bin/sh\n# rm -rf tmp\n```\n```yaml\n# ls -l\n```\n~~~\n$ ls\n~~~\n", [("ls", "")]),
        (
            "1. Run:\n   ```\n   $ ls\n    a\n   ```\n2. Then:\n   ```\n   $ rm a\n   ```",
            [("ls", " a\n"), ("rm a", "")],
        ),
        ("> ```\n> $ cat <<E\n> > a\n> > E\n> a\n> ```\n", [("cat <<E\na\nE", "a\n")]),
        ("❯ pwd\n/srv\n❯ ls\napp\n❯ rm app\n", [("pwd", "/srv\n"), ("ls", "app\n"), ("rm app", "")]),
        ("$ Rscript a.R\n$ cat this\n$ Rscript b.R", [("Rscript a.R", ""), ("cat this", ""), ("Rscript b.R", "")]),
        (f"{PROMPT}cat > a\nhi\n^C\n{PROMPT}", [("cat > a <<'TYPED'\nhi\nTYPED", "")]),
        (f"{PROMPT}cat > /a\nbash: /a: Permission denied\n{PROMPT}", [("cat > /a", "bash: /a: Permission denied\n")]),
        (
            f"{PROMPT}sqlite3 a.db\nSQLite version 3.40\nsqlite> select\n   ...> 1;\n1\nsqlite> .quit\n{PROMPT}",
            [("sqlite3 a.db <<'TYPED'\nselect\n1;\n.quit\nTYPED", "1\n")],
        ),
        (f"{PROMPT}df\nroot@nas:/data 5G 40% /mnt\n", [("df", "root@nas:/data 5G 40% /mnt\n")]),
        (
            "$ npm test\n\n> app@1.0 test\n> node a.js\n$ ls",
            [("npm test", "\n> app@1.0 test\n> node a.js\n"), ("ls", "")],
        ),
    ],
)
def test_output_is_separated_from_prompts_and_prose(text, expected):
    assert list_steps(text) == expected


def test_the_user_and_directory_follow_each_prompt():
    (trajectory,) = read_text(f"{PROMPT}sudo su\nroot@box:/home/ann# cd /etc\nroot@box:/etc# exit\nexit\n{PROMPT}id\n")
    users_and_cwds = [(step.user, step.cwd) for step in trajectory.steps]
    assert users_and_cwds == [("ann", "~"), ("root", "/home/ann"), ("root", "/etc"), ("ann", "~")]


def test_each_machine_is_its_own_trajectory():
    local, remote = read_text(f"{PROMPT}ls\na\n{PROMPT}ssh db\nWelcome\nroot@db:~# ls\nroot@db:~# exit\n{PROMPT}rm a\n")
    assert (local.hostname, [step.command for step in local.steps]) == ("box", ["ls", "rm a"])
    assert (remote.hostname, remote.index, [step.command for step in remote.steps]) == ("db", 1, ["ls"])
    assert list_steps("$ docker run -it debian\n/ # ls\nbin\n") == [("ls", "bin\n")]


@pytest.mark.parametrize("text", ["# Title\n\n# git is broken\n\nIt costs\n$ 5 now.\n", "> make it so\n"])
def test_prose_is_not_a_session(text):
    (record,) = read_text(text)
    assert "no line has a shell prompt" in record.reason


TOKENS = [prompt for prompt, *_ in PROMPTS] + ["\n", "\n", "```", "ls", "cat a", " <<E", "'", "\\", "    ", "\r", "\b"]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*TOKENS, "ssh a", "exit", "^C", "\x1b["]) | st.text(max_size=3), max_size=40))
def test_arbitrary_text_does_not_raise(tokens):
    for record in read_text("".join(tokens)):
        assert isinstance(record, Unreadable) or all(step.command.strip() for step in record.steps)
