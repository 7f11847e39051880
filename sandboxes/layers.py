"""Optional sets of packages, which a sandbox gets only if its seed needs them."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from sim2real.schema.seed import Seed

LAYER_DIRECTORY = Path(__file__).parent / "dockerfiles/layers"
LAYER_PROGRAMS = {
    "postgresql": frozenset(
        {"psql", "createdb", "dropdb", "createuser", "dropuser", "vacuumdb", "reindexdb", "pg_isready"}
        | {"pg_dump", "pg_dumpall", "pg_restore", "pg_ctlcluster", "pg_lsclusters"}
    ),
    "mariadb": frozenset(
        {"mysql", "mysqladmin", "mysqlcheck", "mysqldump", "mysqlimport", "mysqlshow"}
        | {"mariadb", "mariadb-admin", "mariadb-check", "mariadb-dump", "mariadb-import", "mariadb-show"}
    ),
    "redis": frozenset({"redis-cli", "redis-server"}),
    "node": frozenset({"node", "nodejs", "npm", "npx"}),
}
"""The programs that select each layer, in the order of installation."""

Layers = tuple[str, ...]
"""Names of layers, in the order of `LAYER_PROGRAMS`."""


def is_layer_program(name: str) -> bool:
    return any(name in names for names in LAYER_PROGRAMS.values())


def list_required_layers(seed: Seed) -> Layers:
    """Return the layers of the servers that `seed` has a section for."""
    servers = {"postgresql": seed.postgresql, "mariadb": seed.mariadb, "redis": seed.redis}
    return tuple(layer for layer, server in servers.items() if server)


def select_layers(seed: Seed) -> Layers:
    """Return the required layers of `seed`, and those that provide one of `seed.programs`."""
    required_layers = list_required_layers(seed)
    programs = set(map(posixpath.basename, seed.programs))
    return tuple(layer for layer, names in LAYER_PROGRAMS.items() if layer in required_layers or names & programs)


def read_layer_files(layers: Iterable[str]) -> dict[str, str]:
    """Return the content of the files that `sh install.sh LAYERS...` needs, by file name."""
    names = [f"{layer}.{suffix}" for layer in layers for suffix in ("txt", "sh")]
    return {name: (LAYER_DIRECTORY / name).read_text(encoding="utf-8") for name in ["install.sh", *names] if names}
