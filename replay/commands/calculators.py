"""Programs whose output is a function of their arguments."""

from sim2real.replay.commands.base import Command
from sim2real.replay.model.machine_state import MachineState


class Calculator(Command):
    names = "expr factor"
    family = "calculating"
    always_has_output = True

    def is_determined(self, state: MachineState) -> bool:
        return bool(self.operands) and self.has_determined_words
