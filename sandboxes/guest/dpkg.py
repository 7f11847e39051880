"""Reads dpkg's database."""

from __future__ import annotations

STATUS_PATH = "/var/lib/dpkg/status"


def parse_stanzas(text: str) -> dict[str, dict[str, str]]:
    """Return the fields of each package in the status file `text`. Continuation lines stay in their field's value."""
    packages = {}
    for stanza in text.split("\n\n"):
        lines = (line.partition(":") for line in stanza.strip("\n").replace("\n ", "\0").split("\n"))
        fields = {name: value.removeprefix(" ").replace("\0", "\n ") for name, _, value in lines}
        if "Package" in fields:
            packages[fields["Package"]] = fields
    return packages


def is_installed(fields: dict[str, str]) -> bool:
    """Return whether the package with the stanza `fields` is at least partly installed."""
    return not fields.get("Status", "not-installed").endswith(("not-installed", "config-files"))


def parse_installed_versions(text: str) -> dict[str, str]:
    """Return the version of each installed package in the status file `text`."""
    return {name: fields.get("Version", "") for name, fields in parse_stanzas(text).items() if is_installed(fields)}
