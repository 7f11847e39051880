"""`crontab`. A user's crontab is modeled as its spool file."""

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model.base_image import CRONTABS
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.facts import CallbackFact, Fact, FileContent
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.view import View
from sim2real.replay.model.writes import TreeWriter
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.shell.error_messages import CommandError


class Crontab(Command):
    names = "crontab"
    family = "cron"
    options_with_values = "u"
    error_pattern = r'no crontab for |".*":\d+: bad |errors in crontab file'
    prints_free_text = True

    def parse_options(self) -> None:
        self.owner = self.options.get_value("u") or self.call.user
        self.crontab_path = f"{CRONTABS}/{self.owner}"
        self.may_write = self.is_silent = not self.options.has_any("l")
        self.path_operands = [word for word in self.operands if word != "-"]
        if self.may_write:
            self.comparison_mode = ComparisonMode.PROGRESS

    def score_line(self, line: str) -> float:
        return scores.LIKELY if line.startswith(("#", "@", "*")) or len(line.split()) > 5 else scores.WEAK

    def parse_output(self, view: View) -> list[Fact]:
        def record_content(state: MachineState) -> None:
            if view.lines or view.count or state.tree.get_node(self.crontab_path).is_present:
                FileContent(self.crontab_path, view).apply_to(state)

        return [] if self.may_write else [CallbackFact(record_content)]

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        if error.line.startswith("no crontab"):
            state.tree.record_path_absent(self.crontab_path)

    def build_output_blob(self, state: MachineState) -> Blob:
        node = state.tree.get_node(self.crontab_path)
        return WrittenBlob(state.context, self.crontab_path, []) if state.tree.is_absent(node) else node.blob

    def predict_output(self, state: MachineState) -> list[str] | None:
        return None if self.may_write else self.build_output_blob(state).get_lines()

    def is_determined(self, state: MachineState) -> bool:
        if self.may_write:
            return self.call.stdin is not None and self.call.stdin.is_determined(state)
        return self.build_output_blob(state).is_determined()

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        if self.owner != self.call.user and outcome.has_succeeded:
            state.users.observe_row(self.owner)
            state.require_root(self.call.user)
        node, writer = state.tree.get_node(self.crontab_path), TreeWriter(state.tree, "root")
        if not self.may_write or not outcome.has_succeeded:
            return
        if self.options.has_any("r"):
            writer.delete_node(state.tree.record_exists(self.crontab_path))
        elif self.selections:
            writer.write_content(node, state.tree.record_exists(self.selections[0].root).blob)
        elif self.call.stdin:
            writer.write_content(node, self.call.stdin.build_output_blob(state))
        else:
            writer.write_content(node, WrittenBlob(state.context, self.crontab_path, None))
