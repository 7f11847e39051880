"""The runtime components that the supervisor and the resources share."""

from __future__ import annotations

from .event_loop import EventLoop
from .processes import ProcessTracker
from .services import ServiceManager
from .shell import Shell
from .stub_processes import StubProcessLauncher
from .tree import FileTree, Snapshot


class Machine:
    """The event loop, file tree, shells, processes and services of one sandbox."""

    def __init__(self, file_snapshot: Snapshot | None, output_limit: int) -> None:
        self.loop = EventLoop()
        self.tree = FileTree(file_snapshot)
        if self.tree.inotify.fd >= 0:
            self.loop.add_reader(self.tree.inotify.fd, self.tree.inotify.read_events)
        self.shell = Shell(self.loop, output_limit)
        self.probe_shell = Shell(self.loop, output_limit)
        self.processes = ProcessTracker(self.loop, self.shell)
        self.stub_launcher = StubProcessLauncher(self.loop, self.processes)
        self.services = ServiceManager(self.loop, self.processes, self.stub_launcher)
