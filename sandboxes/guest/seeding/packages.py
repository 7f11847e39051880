"""Writes stub packages directly into dpkg's database, and publishes them in a local apt repository."""

from __future__ import annotations

import io
import os
import re
import tarfile
from contextlib import suppress
from hashlib import sha256

from .. import TYPE_CHECKING
from ..connection import JsonObject
from ..dpkg import STATUS_PATH, is_installed, parse_stanzas
from ..system import encode_text, read_text, remove_path, resolve_parent, write_file
from .base_system import APT_REPOSITORY, publish_packages
from .context import SeedContext
from .stand_ins import NO_OP_SCRIPT

if TYPE_CHECKING:
    from sim2real.schema.seed import Package

ControlFields = dict[str, str]
_DPKG_INFO_DIRECTORY = "/var/lib/dpkg/info"
MAX_REPACKED_BYTES = 16 * 2**20


def install_packages(context: SeedContext) -> None:
    """Install or publish each package of the seed, and rewrite dpkg's database and apt's index."""
    database = parse_stanzas(read_text(STATUS_PATH))
    image_packages = {name for name, fields in database.items() if is_installed(fields)}
    architecture = database["dpkg"]["Architecture"]
    packages = _add_implied_dependencies(context.seed.packages, image_packages)
    index, stubs, extended_states = [], [], ""
    for name, package in packages.items():
        with context.catch_errors(f"the package {name}"):
            if name in image_packages:
                index += _adapt_image_package(package, database)
            else:
                stubs.append(name)
                fields = _build_control_fields(package, architecture)
                # A stub does not replace the image's own programs.
                files: dict[str, str | None] = {
                    path: None for path in map(resolve_parent, package.files) if not os.path.lexists(path)
                }
                context.stub_programs += map(os.path.basename, files)
                for version in dict.fromkeys(filter(None, [package.version, package.upgrade])):
                    index.append(_build_deb({**fields, "Version": version}, files))
                if package.installed:
                    database[name] = {"Package": name, "Status": "install ok installed", **fields}
                    for path in files:
                        write_file(context.register_path(path), NO_OP_SCRIPT, 0o755)
                    write_file(
                        f"{_DPKG_INFO_DIRECTORY}/{name}.list",
                        "".join(f"{path}\n" for path in ["/.", *_list_with_parents(files)]),
                    )
                    write_file(f"{_DPKG_INFO_DIRECTORY}/{name}.md5sums", "")
            if package.automatic and package.installed:
                extended_states += f"Package: {name}\nArchitecture: {architecture}\nAuto-Installed: 1\n\n"
    write_file(STATUS_PATH, "".join(map(_format_stanza, database.values())))
    # Only the packages that the seed marks as automatic can be autoremoved.
    write_file("/var/lib/apt/extended_states", extended_states)
    publish_packages("".join(index))
    if stubs:
        context.stand_ins.append(f"these packages are stubs with silent programs: {', '.join(stubs)}")


def _add_implied_dependencies(seeded_packages: list[Package], image_packages: set[str]) -> dict[str, Package]:
    """Return `seeded_packages` by name, plus a stub for each dependency that neither they nor the image provide."""
    packages = {package.name: package for package in seeded_packages}
    for package in sorted(seeded_packages, key=lambda package: not package.installed):
        for name in package.depends:
            if name not in packages and name not in image_packages:
                implied = {"name": name, "version": "1.0", "installed": package.installed, "automatic": False}
                empty: dict[str, object] = {"depends": [], "description": "", "upgrade": None, "files": []}
                packages[name] = JsonObject(implied | empty)  # type: ignore[assignment]
    return packages


def _build_control_fields(package: Package, architecture: str) -> ControlFields:
    fields = {"Package": package.name, "Priority": "optional", "Section": "misc", "Installed-Size": "4"}
    fields |= {"Maintainer": "Nobody <nobody@localhost>", "Architecture": architecture, "Version": package.version}
    if package.depends:
        fields["Depends"] = ", ".join(package.depends)
    return fields | {"Description": package.description.strip() or package.name}


def _format_stanza(fields: ControlFields) -> str:
    return "".join(f"{name}:{'' if value[:1] == chr(10) else ' '}{value}\n" for name, value in fields.items()) + "\n"


def _list_with_parents(paths: dict[str, str | None]) -> list[str]:
    parts = [path.split("/") for path in paths]
    return sorted({"/".join(names[:end]) for names in parts for end in range(2, len(names) + 1)})


def _adapt_image_package(package: Package, database: dict[str, ControlFields]) -> list[str]:
    """Make the image's copy of `package` upgradable or uninstalled, as seeded. Return its new index entries.

    The .deb is built from the installed files, so the package stays functional.
    """
    name, fields = package.name, database[package.name]
    if package.installed and not package.upgrade:
        return []
    if int(fields.get("Installed-Size", 0)) * 1024 > MAX_REPACKED_BYTES:
        raise ValueError("the image has it, and it is too large to offer again")
    control_fields = {
        key: value for key, value in fields.items() if key not in ("Status", "Conffiles", "Config-Version")
    }
    info_files = [
        f"{_DPKG_INFO_DIRECTORY}/{file_name}"
        for file_name in os.listdir(_DPKG_INFO_DIRECTORY)
        if re.split(r":|\.(?=[^.]*$)", file_name)[0] == name
    ]
    listing = "".join(read_text(info_file) for info_file in info_files if info_file.endswith(".list"))
    paths = [path for path in listing.splitlines() if os.path.lexists(path) and not os.path.isdir(path)]
    if package.installed:
        return [_build_deb(control_fields | {"Version": fields["Version"] + "+1"}, {path: path for path in paths})]
    dependency_pattern = re.compile(rf"(^|[,|] ){re.escape(name)}($|[ ,:])")
    dependency_lists = (f"{other.get('Depends', '')}, {other.get('Pre-Depends', '')}" for other in database.values())
    if "Essential" in fields or name in ("apt", "sudo") or any(map(dependency_pattern.search, dependency_lists)):
        raise ValueError("the image has it installed, and other packages need it")
    entry = _build_deb(control_fields, {path: path for path in paths})
    for path in paths + info_files:
        with suppress(OSError):
            remove_path(path)
    del database[name]
    return [entry]


def _build_deb(fields: ControlFields, files: dict[str, str | None]) -> str:
    """Write a .deb to the repository and return its index entry.

    `files` maps each path to the file to copy, or to None for a no-op script.
    """
    control, data = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=control, mode="w", format=tarfile.GNU_FORMAT) as tar:
        _add_tar_entry(tar, "./control", encode_text(_format_stanza(fields)[:-1]))
    with tarfile.open(fileobj=data, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path in _list_with_parents(files):
            if source := files.get(path):
                tar.add(source, f".{path}", recursive=False)
            else:
                _add_tar_entry(tar, f".{path}", NO_OP_SCRIPT.encode() if path in files else None)
    deb = b"!<arch>\n"
    for name, part in (("debian-binary", b"2.0\n"), ("control.tar", control.getvalue()), ("data.tar", data.getvalue())):
        deb += f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(part):<10}`\n".encode() + part
    digest = sha256(deb).hexdigest()
    write_file(f"{APT_REPOSITORY}/{digest[:12]}.deb", deb)
    return _format_stanza(fields | {"Filename": f"./{digest[:12]}.deb", "Size": str(len(deb)), "SHA256": digest})


def _add_tar_entry(tar: tarfile.TarFile, name: str, data: bytes | None) -> None:
    """Add a file with `data` to `tar`, or a directory if `data` is None."""
    info = tarfile.TarInfo(name)
    info.type, info.mode, info.size = tarfile.DIRTYPE if data is None else tarfile.REGTYPE, 0o755, len(data or b"")
    tar.addfile(info, io.BytesIO(data or b""))
