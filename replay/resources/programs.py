"""Programs on the PATH that no seeded package ships, and shell aliases."""

import posixpath
import re
from collections.abc import Sequence

from sim2real.replay.model import base_image
from sim2real.replay.model.facts import CallbackFact, Fact
from sim2real.replay.model.node import Node
from sim2real.replay.resources.base import FailedCommand, ResourceModel, SeedDraft
from sim2real.schema.seed import File

SYSTEM_PROGRAM_PATH = re.compile(r"/(usr/)?s?bin/[^/]+")
LOCAL_PROGRAM_DIRECTORIES = ("/usr/local/bin", "/usr/local/sbin")
FORWARDING_SCRIPT = '#!/bin/sh\nexec "/usr/bin/${0##*/}" "$@"\n'
"""The content of a local program that is only listed. Filler would shadow the image's program of the same name."""


class Programs(ResourceModel):
    seed_order = 70

    def record_assumptions(self, seeded_nodes: Sequence[Node]) -> None:
        """Record each file that a step shows in a system `bin` directory as an installed program."""
        for node in seeded_nodes:
            path = node.initial_path or "/"
            if SYSTEM_PROGRAM_PATH.fullmatch(path) and base_image.is_vital(path):
                self.state.record_program(posixpath.basename(path), True)

    def get_default_content(self, node: Node) -> str | None:
        return FORWARDING_SCRIPT if posixpath.dirname(node.initial_path or "/") in LOCAL_PROGRAM_DIRECTORIES else None

    @classmethod
    def build_repair(cls, failure: FailedCommand) -> Fact | None:
        if failure.error.kind == "no_command" and (name := failure.error.subject):
            return CallbackFact(lambda state: state.record_program(name, True))
        return None

    def contribute_to_seed(self, draft: SeedDraft) -> None:
        state, seed = self.state, draft.seed
        packaged_names = {posixpath.basename(path) for package in seed.packages for path in package.files}
        for name, is_installed in state.programs.items():
            if name not in packaged_names:
                (seed.programs if is_installed else seed.absent.commands).append(name)
        runs_python = "python" in state.invoked_programs and state.programs.get("python") is not False
        if runs_python and "python" not in packaged_names:
            seed.files.append(File(path="/usr/bin/python", kind="link", target="python3", sources={"path": "assumed"}))
            draft.stand_ins.append("`python` is python3")
        for name, expansion in state.aliases.items():
            script = f'#!/bin/sh\nexec {expansion} "$@"\n'
            seed.files.append(
                File(path=f"/usr/local/bin/{name}", mode="755", content=script, sources={"path": "assumed"})
            )
            draft.stand_ins.append(f"`{name}` is a script for the usual alias, `{expansion}`")
