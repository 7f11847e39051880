import pytest

from sim2real.replay.commands.python_source import MAX_SOURCE_LENGTH, PureProgram, analyze_python


@pytest.mark.parametrize(
    ("source", "input_paths", "output_paths"),
    [
        ("print(2 ** 10)", [], []),
        ("import json; print(json.load(open('a.json')))", ["a.json"], []),
        ("import sys; print(open(sys.argv[1], 'rb').read())", ["data.bin"], []),
        ("with open('out.txt', mode='w') as file:\n    file.write('a')", [], ["out.txt"]),
        ("open('log.txt', 'a').write('a')", ["log.txt"], ["log.txt"]),
        ("import re; print(re.compile('a').pattern, sorted({2, 1}))", [], []),
    ],
)
def test_a_deterministic_program_has_known_inputs_and_outputs(source, input_paths, output_paths):
    assert analyze_python(source, ["main.py", "data.bin"]) == PureProgram(input_paths, output_paths, True)


@pytest.mark.parametrize(
    "source",
    ["import datetime; print(datetime.date.today())", "print(hash('a'))", "print({'a', 'b'})", "open(input()).read()"],
)
def test_an_unstable_value_makes_a_program_nondeterministic(source):
    assert analyze_python(source, ["-c"]) == PureProgram([], [], False)


@pytest.mark.parametrize(
    "source",
    [
        "import os; os.remove('a')",
        "from shutil import rmtree",
        "from . import helper",
        "__import__('os')",
        "exec(input())",
        "import sys; sys.modules['os'].remove('a')",
        "write = open; write('a', 'w')",
        "open(input(), 'w')",
        "open('a', input())",
        "open('a', 'r+')",
        "if input():\n    open('a', 'w')",
        "print 'Python 2'",
        pytest.param("#" * (MAX_SOURCE_LENGTH + 1), id="too long"),
    ],
)
def test_a_program_that_may_change_anything_is_not_pure(source):
    assert analyze_python(source, ["-c"]) is None
