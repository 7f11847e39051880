"""Seeds the sudoers rules."""

from __future__ import annotations

import os

from ..seeding.context import SeedContext
from ..system import read_text, write_file
from .base import Resource

_SUDOERS = "/etc/sudoers"
_SUDOERS_README = "/etc/sudoers.d/README"


class SudoResource(Resource):
    """The users who may run sudo. It asks for no password, since a step cannot type one, and denies other users."""

    def seed(self, context: SeedContext) -> None:
        seed = context.seed
        sudo_users = [user.name for user in seed.users if user.sudo]
        if seed.user != "root" and all(user.name != seed.user for user in seed.users):
            sudo_users.append(seed.user)
        with context.catch_errors("sudo"):
            if os.path.isfile(_SUDOERS):
                _append_rules(sudo_users, [name for name in context.env if name.isidentifier()])
            elif sudo_users:
                raise OSError(f"there is no {_SUDOERS}")


def _append_rules(sudo_users: list[str], variable_names: list[str]) -> None:
    """Allow `sudo_users` to run any command, and make sudo preserve `variable_names`."""
    env_keep = " ".join(["DEBIAN_FRONTEND", "PAGER", "GIT_PAGER", *variable_names])
    rules = f'\nDefaults !authenticate, !use_pty, !fqdn, !syslog, !mail_no_user, env_keep += "{env_keep}"\n'
    rules += "".join(f'"{name}" ALL=(ALL:ALL) NOPASSWD: ALL\n' for name in sudo_users)
    # Appending to the stock README changes neither a directory listing nor a file that a seed is likely to specify.
    is_readme_included = "includedir /etc/sudoers.d" in read_text(_SUDOERS) and os.path.isfile(_SUDOERS_README)
    write_file(_SUDOERS_README if is_readme_included else _SUDOERS, rules, append=True)
