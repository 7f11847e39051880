"""What one sandbox did with a trajectory."""

from dataclasses import dataclass, field
from functools import cached_property

from sim2real.replay.resources.processes import KERNEL_THREAD
from sim2real.sandboxes.base import Execution
from sim2real.schema.result import Effect


@dataclass
class Run:
    executions: list[Execution | None]
    """One for each step. None for a step that has nothing to run."""
    stubs: set[str] = field(default_factory=set)
    """The programs that the image lacks."""
    real_pids: dict[int, int] = field(default_factory=dict)
    """The real PID of each process that could not get its seeded one."""

    @property
    def timed_out(self) -> bool:
        return any(execution and execution.limit == "time" for execution in self.executions)

    @cached_property
    def effects(self) -> list[Effect]:
        return [effect for index in range(len(self.executions)) for effect in self.get_step_effects(index)]

    def get_step_effects(self, index: int) -> list[Effect]:
        execution = self.executions[index]
        effects = filter(_is_possible, execution.effects if execution else ())
        return [effect.model_copy(update={"step": index}) for effect in effects]


def _is_possible(effect: Effect) -> bool:
    """Return False for the death of a kernel thread's stand-in, since the thread itself cannot be killed."""
    return not (effect.kind == "process_killed" and KERNEL_THREAD.match(effect.target))
