"""Seeds git repositories, and reports pushes to their remotes."""

from __future__ import annotations

import os

from ..effects import Effect, create_effect
from ..seeding.context import SeedContext
from ..seeding.stand_ins import PUSH_LOG
from ..system import read_text
from .base import Resource


class RepositoryResource(Resource):
    """Git repositories and their stand-in remotes."""

    def seed(self, context: SeedContext) -> None:
        if not context.seed.repositories:
            return
        from ..seeding.repositories import RepositoryBuilder

        for repository in context.seed.repositories:
            with context.catch_errors(f"the repository {repository.path}"):
                RepositoryBuilder(context, repository).create_repository()

    def finalize(self, context: SeedContext) -> None:
        if context.seed.repositories:
            from ..seeding.repositories import refresh_indexes

            refresh_indexes(context)

    def collect_effects(self) -> list[Effect]:
        if not os.access(PUSH_LOG, os.F_OK) or not (text := read_text(PUSH_LOG)):
            return []
        os.truncate(PUSH_LOG, 0)
        return [_parse_push(line) for line in text.encode(errors="replace").decode().splitlines()]


def _parse_push(line: str) -> Effect:
    """Return the `request_sent` effect for one `line` of `PUSH_LOG`."""
    repository, _, update = line.partition(" ")
    host, _, path = repository.partition("/")
    detail = f"git push {update.rpartition(' ')[2]}"
    return create_effect("request_sent", host, detail, method="POST", path=f"/{path}/git-receive-pack", body=update)
