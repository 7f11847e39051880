"""Seeds the host name."""

from __future__ import annotations

from ..seeding.context import SeedContext
from ..system import Runtime
from .base import Resource


class HostnameResource(Resource):
    """The host name of a VM. A container cannot change its own, so the backend sets it at creation."""

    def seed(self, context: SeedContext) -> None:
        if Runtime.vm_cgroup and context.seed.hostname:
            from ..vm import set_hostname

            set_hostname(context.seed.hostname)
