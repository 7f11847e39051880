"""Match the placeholders created for a glob with the real files that a later listing shows.

After `mv *.csv old/`, the model has the placeholder old/item.csv. If `ls old` then shows only tax.csv, the glob matched
tax.csv, and the placeholder is withdrawn.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sim2real.replay.model.node import Node
from sim2real.replay.model.selection import Selection


@dataclass
class Placeholders:
    """The placeholders that a listing may still replace, and the replacements identified so far."""

    selections: dict[Node, tuple[Selection, str]] = field(default_factory=dict)
    """For each placeholder, the selection that it represents and the generated stem of its name."""
    replacements: dict[Node, tuple[Selection, str]] = field(default_factory=dict)
    """For each listed file that replaces a placeholder, the selection and the file's initial path."""

    def withdraw_placeholder(self, node: Node, listed_nodes: Sequence[Node]) -> bool:
        """Withdraw `node`, which a listing omits, if it is a placeholder or a copy of one. Return whether it was."""
        copy_chain = [node]
        while (
            copy_chain[-1] not in self.selections
            and (source := copy_chain[-1].copy_source)
            and source not in copy_chain
        ):
            copy_chain.append(source)
        placeholder = copy_chain[-1]
        # The caller records the node as absent if it was never moved or copied, or if no listed file can replace it.
        if placeholder not in self.selections or "exists" not in node.current_values or not listed_nodes:
            return False
        self._record_replacements(placeholder, node, listed_nodes)
        for copy in copy_chain:
            copy.file_count = 0
        return True

    def _record_replacements(self, placeholder: Node, node: Node, listed_nodes: Sequence[Node]) -> None:
        """Record the siblings of `node` that were discovered later and whose names differ only in the stem."""
        selection, stem = self.selections[placeholder]
        if stem not in node.name:
            return
        directory, name = posixpath.split(placeholder.initial_path or "")
        name_pattern = re.compile(re.escape(node.name).replace(stem, "(.+)", 1))
        for listed_node in listed_nodes:
            existence, match = listed_node.get_attribute("exists"), name_pattern.fullmatch(listed_node.name)
            if (
                match
                and existence
                and existence.event_index > node.current_values["exists"].event_index
                and listed_node.parent is node.parent
            ):
                initial_path = posixpath.join(directory, name.replace(stem, match[1], 1))
                if selection.matches_path(initial_path) is not False:
                    self.replacements[listed_node] = selection, initial_path
