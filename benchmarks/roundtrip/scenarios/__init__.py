"""Scenarios by command family.

Each queries state, changes it and queries it again. A mutation is offered only if standard tools, with no other writer,
could not print the mutated output from any initial state. None depends on a hash, a timestamp, `du`'s blocks or a name
that might be a dangling link.
"""

from collections.abc import Callable

from benchmarks.roundtrip.builder import SessionBuilder
from benchmarks.roundtrip.scenarios import access, files, system, text, tools

FAMILIES: dict[str, list[Callable[[SessionBuilder], None]]] = {
    "listing": [files.list_directory],
    "finding": [files.find_and_delete],
    "sizing": [files.measure_sizes, files.truncate_file],
    "reading": [text.read_file],
    "counting": [text.count_lines, files.count_files],
    "comparing": [text.compare_files],
    "writing": [text.append_line, text.substitute_text, text.create_file],
    "moving": [files.rename_file, files.move_to_subdirectory],
    "deleting": [files.delete_file, files.delete_matching_files, files.delete_tree],
    "permissions": [access.change_mode, access.change_owner, access.deny_access],
    "accounts": [access.add_user, access.change_groups, access.remove_user],
    "processes": [system.kill_process, system.terminate_process],
    "ports": [system.free_port],
    "services": [system.stop_service],
    "packages": [system.change_package],
    "cron": [system.edit_crontab],
    "web": [tools.download_file, tools.upload_file],
    "git": [tools.commit_changes, tools.discard_changes, tools.change_branches],
    "archives": [tools.create_archive, tools.extract_archive, tools.compress_file],
    "rsync": [tools.mirror_directory],
    "sqlite": [tools.modify_database],
    "scripts": [tools.run_script],
}
