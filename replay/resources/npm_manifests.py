"""Completes a package.json that steps show only in part, so that npm can run the scripts in it."""

import json
import posixpath
import re
from contextlib import suppress
from itertools import product

from sim2real.replay.resources.base import ResourceModel, SeedDraft

_PREFIXES = ("", "{\n", '{\n  "scripts": {\n')
_MAX_UNCLOSED_OBJECTS = 2


class NpmManifests(ResourceModel):
    def contribute_to_seed(self, draft: SeedDraft) -> None:
        if "npm" not in self.state.invoked_programs:
            return
        command_words = {
            word
            for line in re.findall(r"\bnpm (.*)", self.state.trajectory_text)
            for word in re.findall(r"[\w:.-]+", line)
        }
        for file in draft.seed.files:
            if posixpath.basename(file.path) != "package.json" or not isinstance(file.content, str) or file.size:
                continue
            node = self.state.tree.initial_nodes.get(file.path)
            is_partial = node is not None and node.original_blob.get_lines() is None
            if is_partial and (content := complete_manifest(file.content, command_words)):
                file.content = content
                draft.stand_ins.append(f"{file.path} has only the lines that are shown, completed to valid JSON")


def complete_manifest(fragment: str, script_names: set[str]) -> str | None:
    """Return valid JSON that contains the lines of `fragment` unchanged and defines one of `script_names`, or None."""
    if fragment.rstrip().endswith(","):
        fragment += '  "_": ""\n'
    for prefix, depth in product(_PREFIXES, range(_MAX_UNCLOSED_OBJECTS + 1)):
        text = prefix + fragment + "}\n" * depth
        with suppress(ValueError, RecursionError):
            match json.loads(text):
                case {"scripts": dict(scripts)} if script_names & scripts.keys():
                    return text
    return None
