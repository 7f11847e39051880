"""Services that `systemctl` and `service` control."""

from sim2real.replay.model import tables
from sim2real.replay.model.facts import Fact, Row
from sim2real.replay.resources.base import FailedCommand, ResourceModel, SeedDraft, build_seed_entry
from sim2real.replay.resources.processes import get_initial_command, get_process_name, list_initial_processes
from sim2real.schema.seed import MAX_PROCESSES, Service


class Services(ResourceModel):
    row_types = (tables.SERVICES,)
    seed_order = 50

    @classmethod
    def build_repair(cls, failure: FailedCommand) -> Fact | None:
        if failure.error.kind == "no_service" and failure.error.subject:
            return Row(tables.SERVICES, failure.error.subject.removesuffix(".service"))
        return None

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        """Add each service, with the command of the process that has its main PID, or else its name."""
        processes = dict(list_initial_processes(self.state)[:MAX_PROCESSES])
        for name, row in self.state.services.rows.items():
            if not row.get_initial_value("exists"):
                continue
            same_name = (process for process in processes.values() if get_process_name(process) in (name, name + "d"))
            process = processes.get(row.get_initial_value("pid")) or next(same_name, None)
            fields = {"name": name, "command": get_initial_command(process) if process else None}
            if service := build_seed_entry(Service, row, ("running", "enabled", "description"), fields):
                draft.seed.services.append(service)
