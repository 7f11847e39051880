"""Start from a given seed, so that globs and signals have its files and processes to act on."""

from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.values import Interval
from sim2real.replay.model.view import View
from sim2real.schema.seed import Seed


def apply_given_seed(state: MachineState, seed: Seed) -> None:
    """Record the files, processes and memberships of `seed` in `state`."""
    for file in seed.files:
        node = state.tree.record_exists(file.path)
        node.file_count = file.count or 1
        for ancestor in node.iter_ancestors():
            ancestor.is_seeded = True
        node.observe_attribute("kind", file.kind)
        attributes = {
            "target": file.target,
            "owner": file.owner,
            "mode": file.mode and int(file.mode, 8),
            "age": Interval.from_value(file.age or 0),
            "size": Interval.from_value(file.size) if file.size else None,
        }
        for attribute, value in attributes.items():
            if value is not None:
                node.observe_attribute(attribute, value)
        if isinstance(file.content, str) and not file.format and not file.size:
            node.blob.observe_view(View(tuple(file.content.splitlines())))
    for index, process in enumerate(seed.processes):
        ports = {f"port {port}": True for port in process.ports}
        state.processes.observe_row(
            str(process.pid or f"unnamed {index}"),
            command=process.command,
            name=process.name,
            user=process.user,
            **ports,
        )
    for user in seed.users:
        for group in user.groups:
            state.members.observe_row(f"{user.name}:{group}")
