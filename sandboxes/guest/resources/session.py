"""Seeds the shell's user, environment and working directory."""

from __future__ import annotations

import os

from ..accounts import HOME
from ..seeding.context import SeedContext
from ..spawn import DEFAULT_PATH
from .base import Resource


class SessionResource(Resource):
    """The settings of the persistent shell."""

    def seed(self, context: SeedContext) -> None:
        _configure_shell(context)

    def finalize(self, context: SeedContext) -> None:
        self.machine.shell.env |= context.env


def _configure_shell(context: SeedContext) -> None:
    seed, shell = context.seed, context.machine.shell
    # If this fails, seeding fails: falling back to root would invent damage that the user could not do.
    shell.identity = context.accounts.get_identity(seed.user)
    home = seed.env.get("HOME") or context.accounts.users[seed.user][HOME]
    # A user's own image may set variables, and add to the PATH.
    shell.env = {name: value for name, value in os.environ.items() if name not in ("HOSTNAME", "LC_CTYPE")}
    path = ":".join(dict.fromkeys(f"{os.environ.get('PATH') or DEFAULT_PATH}:{DEFAULT_PATH}".split(":")))
    shell.env |= {"PATH": path, "USER": seed.user, "LOGNAME": seed.user, "HOME": home, "SHELL": "/bin/bash"}
    shell.env |= {"LANG": "C.UTF-8", "TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat"}
    shell.env["DEBIAN_FRONTEND"] = "noninteractive"
    for name, value in seed.env.items():
        if not name or "=" in name or "\0" in name + value:
            context.add_problem(f"the variable {name!r}", "no environment can hold it")
        else:
            shell.env[name] = value
    if "HOME" in seed.env and home.startswith("/") and home not in seed.absent.files:
        with context.catch_errors(f"the home directory {home}"):
            if not os.path.exists(home):
                context.create_directory(home)
                os.chown(home, shell.identity.uid, shell.identity.gid)
    shell.cwd = seed.cwd or (home if os.path.isdir(home) else "/")
    with context.catch_errors(f"the working directory {shell.cwd}"):
        context.create_directory(shell.cwd)
        context.register_path(shell.cwd)
