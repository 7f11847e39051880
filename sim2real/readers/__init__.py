"""Reads trajectories from input files. The format is detected from the content: see `formats/`."""

from sim2real.readers.agents.shell_tools import ShellTool
from sim2real.readers.harmless_tools import ignore_tool_calls
from sim2real.readers.inputs import read_commands, read_paths, read_text
from sim2real.readers.source import Record, Unreadable

__all__ = ["Record", "ShellTool", "Unreadable", "ignore_tool_calls", "read_commands", "read_paths", "read_text"]
