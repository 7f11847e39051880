"""Seeds web pages, and reports the requests that commands send."""

from __future__ import annotations

from ..effects import Effect
from ..machine import Machine
from ..seeding.context import SeedContext
from .base import Resource


class WebHostResource(Resource):
    """The hosts and pages that the stand-in web server serves."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._requests: list[Effect] = []

    def prepare(self, context: SeedContext) -> None:
        """Create the server before any stub process starts, so that it can serve localhost on their ports."""
        if context.seed.web:
            from ..seeding.web_hosts import create_server

            self._server = create_server(context, self._requests)

    def seed(self, context: SeedContext) -> None:
        if context.seed.web:
            from ..seeding.web_hosts import start_server

            start_server(context, self._server)

    def collect_effects(self) -> list[Effect]:
        # The server's threads append concurrently, so remove the items one by one.
        effects = []
        while self._requests:
            effects.append(self._requests.pop(0))
        return effects
