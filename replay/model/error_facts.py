"""Record what a command's error message implies about the machine."""

import re

from sim2real.replay.model import base_image
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.placeholder_files import record_file_count
from sim2real.replay.model.selection import Selection, to_absolute_path
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.patterns import is_glob

DIRECTORY_WRITE_ERROR = re.compile(
    r"cannot (remove|create|touch|move|make)|failed to (remove|create)|couldn't open temp|Cannot (open|mkdir)"
)
"""Matches a failure to add or remove an entry of the subject's parent directory."""
TARGET_WRITE_ERROR = re.compile(r"cannot (create|touch|move|make)|failed to create|nonexistent|Cannot open")
"""Matches a failure to create or write the subject."""


def apply_error_facts(state: MachineState, error: CommandError, user: str, cwd: str, *, redirect: bool = False) -> None:
    """Record in `state` the facts that `error` implies, for a command that `user` ran in `cwd`.

    `redirect` means that the error's subject is the target of an output redirect.
    """
    subject, tree = error.subject, state.tree
    if error.kind == "no_sudo":
        # A wrong or missing password can be given correctly in a later step.
        with state.context.record_as_assumed(bool(re.search("password|terminal", error.line))):
            state.users[state.session.user].observe_attribute("sudo", False)
    if not subject:
        return
    path = to_absolute_path(subject, cwd)
    match error.kind:
        case "no_command":
            state.record_program(subject, False)
        case "no_user" | "no_group":
            table = state.users if error.kind == "no_user" else state.groups
            table.observe_row(subject.partition(":")[0], exists=False)
        case "no_process" if subject.isdigit():
            state.processes.observe_row(subject, exists=False)
        case _ if base_image.is_virtual(path):
            pass
        case "missing" if is_glob(subject):
            tree.record_complete_listing([Selection(path, is_pattern=True)], [])
        case "missing":
            node = tree.get_node(path, follow=not DIRECTORY_WRITE_ERROR.search(error.line))
            is_creating = redirect or TARGET_WRITE_ERROR.search(error.line)
            tree.record_absent(node.parent if is_creating and node.parent else node)
        case "denied":
            _record_permission_denied(state, error.line, path, user, redirect=redirect)
        case "is_dir" | "not_empty":
            tree.record_exists(path).observe_attribute("kind", "dir")
            if error.kind == "not_empty":
                with state.context.record_as_assumed():
                    record_file_count(tree, [Selection(path).with_depth(1, 1)], 1, exact=False)
        case "exists" | "same_file":
            node = tree.record_exists(path)
            if "same file" in error.line:
                node.assume_attribute("kind", "file")


def _record_permission_denied(state: MachineState, line: str, path: str, user: str, *, redirect: bool) -> None:
    """Record which access, to `path` or to its parent, the error `line` shows that `user` was denied."""
    tree = state.tree
    node = tree.get_node(path)
    parent = node.parent or node
    if re.search(r"cannot (access|stat)", line):
        tree.record_node_exists(parent)
        tree.record_access(parent, user, "x", allowed=False)
    elif re.search(r"changing (permissions|ownership|group)", line):
        tree.record_access(tree.record_exists(path), user, "o", allowed=False)
    elif (redirect or TARGET_WRITE_ERROR.search(line)) and node.is_present:
        tree.record_access(node, user, "w", allowed=False)
    elif redirect or DIRECTORY_WRITE_ERROR.search(line):
        tree.record_node_exists(node if "remove" in line else parent)
        is_sticky = parent.path in base_image.WORLD_WRITABLE
        tree.record_access(node if is_sticky else parent, user, "o" if is_sticky else "w", allowed=False)
    else:
        with state.context.record_as_assumed():
            tree.record_node_exists(node)
        if re.search(r"directory|^find|cd: ", line):
            node.assume_attribute("kind", "dir")
        is_execution = re.match(r"\S*sh: (line \d+: )?[^:]+: Permission denied", line) and not node.is_dir
        tree.record_access(node, user, "x" if is_execution or "cd: " in line else "r", allowed=False)
