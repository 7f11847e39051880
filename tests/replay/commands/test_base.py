"""A command's traits are fixed by its arguments."""

import pytest
from planning import plan_step

from sim2real.replay.commands import build_command, list_modeled_commands
from sim2real.replay.commands.base import Call
from sim2real.replay.model.view import View
from sim2real.replay.shell.words import Word


def build_from_line(line):
    return build_command(Call(list(map(Word, line.split())), "/home/ann", "ann", "/home/ann"))


def test_every_command_is_frozen_after_option_parsing():
    for names in list_modeled_commands().values():
        for name in names:
            with pytest.raises(AttributeError, match="may_write after parse_options"):
                build_from_line(f"{name} a").may_write = True


def test_script_analysis_updates_the_run_record_and_not_the_trait():
    (pipeline,) = plan_step("python3 -c 'print(1)'", "1\n", 0).pipelines
    assert pipeline.source_command.may_write
    assert not pipeline.source_command.run.may_write
    assert not pipeline.may_write


@pytest.mark.parametrize(
    ("line", "output"), [("sqlite3 a.db .tables", "users"), ("git diff --name-status HEAD~1", "A\ta.txt")]
)
def test_parsing_output_leaves_the_run_record_unchanged(line, output):
    command = build_from_line(line)
    command.parse_output(View((output,)))
    assert command.run == build_from_line(line).run
