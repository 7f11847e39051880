"""The EC2 backend. It launches an instance, verifies its identity and isolates it before returning a sandbox."""

import atexit
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Backend, DiagnosticCheck, Guarantees, Limits, Progress, Sandbox
from sim2real.sandboxes.channel import sanitize_message
from sim2real.sandboxes.ec2 import cleanup, diagnostics
from sim2real.sandboxes.ec2.account import AwsAccount, poll_until
from sim2real.sandboxes.ec2.fleet import Fleet
from sim2real.sandboxes.ec2.plan import build_launch_plan, find_caller_network
from sim2real.sandboxes.ec2.sandbox import VmSandbox
from sim2real.sandboxes.ec2.settings import Ec2Settings
from sim2real.sandboxes.ec2.ssh import SSH_ERRORS, SshEndpoint, close_connection
from sim2real.sandboxes.ec2.transport import IdleTimeoutChannel, SshTransport
from sim2real.sandboxes.ec2.user_data import GUEST_DIRECTORY, InstanceIdentity, KeyPair, build_user_data
from sim2real.sandboxes.layers import Layers
from sim2real.schema.result import SandboxInfo
from sim2real.schema.seed import MAX_PROCESSES

BOOT_TIMEOUT_SECONDS = 600.0
"""The timeout for each of SSH, cloud-init and the supervisor's first scan of the disk."""

# Prints `ready`, or the end of cloud-init's log.
_WAIT_FOR_CLOUD_INIT_SCRIPT = f"""until [ -e /run/cloud-init/result.json ]; do sleep 1; done
while [ "$(systemctl is-active cloud-final)" = activating ]; do sleep 1; done
if [ -e {GUEST_DIRECTORY}/prepared ]; then echo ready; else
grep -E '^(E:|Err:|Error|Failed|RTNETLINK|sed:|mount:)' /var/log/cloud-init-output.log | tail -n 2; fi"""

SshAddressResolver = Callable[[str, str], tuple[str, int]]
"""Maps an instance's id and IP address to the host and port of its SSH server."""


class Ec2Backend(Backend):
    """Runs each sandbox on its own EC2 instance. `settings` defaults to the SIM2REAL_EC2_ variables."""

    guarantees = Guarantees(
        read_only_proc=False, no_network=True, enforces_limits=False, survives_destruction=False, real_init=True
    )

    def __init__(
        self,
        settings: Ec2Settings | None = None,
        *,
        image: str | None = None,
        limits: Limits | None = None,
        progress: Progress | None = None,
        locate: SshAddressResolver = lambda _, address: (address, 22),
    ) -> None:
        # Always announce billable resources.
        progress = progress or partial(print, file=sys.stderr)
        self._settings = settings = settings or Ec2Settings.from_environment()
        self.limits, self._locate = limits or Limits(), locate
        self._account = AwsAccount(settings.region)
        self.custom_image = image
        self._plan = plan = build_launch_plan(self._account, settings, image)
        self._login_key = KeyPair.generate()
        self._transports: dict[str, SshTransport] = {}
        self._snapshot = b""
        self._layered_snapshots: dict[Layers, bytes] = {}
        for line in cleanup.remove_expired_resources(self._account):
            progress(f"Removed the expired {line}")
        progress(
            f"Launching a {settings.type} for each sandbox in {self._account.region}, from {plan.image} "
            f"({plan.image_name}): at most {settings.max_instances} at once, each for at most {settings.minutes} "
            f"minutes, with SSH from {plan.ssh_from}. AWS bills for them"
        )
        self._fleet = Fleet(self._account, settings, plan, progress)
        atexit.register(self.close)

    @classmethod
    def run_diagnostics(cls) -> list[DiagnosticCheck]:
        return diagnostics.run_diagnostics()

    @classmethod
    def remove_orphans(cls, *, is_selected: bool) -> list[str]:
        return cleanup.clean_regions({Ec2Settings.from_environment().region} if is_selected else set())

    def start(self) -> Sandbox:
        return self._launch_sandbox(())

    def _launch_sandbox(self, layers: Layers) -> VmSandbox:
        """Launch an instance that installs `layers` before it is isolated, and return its sandbox."""
        identity, fleet = InstanceIdentity(), self._fleet
        instance_id = fleet.launch_instance(build_user_data(identity, self._login_key, self._settings.minutes, layers))
        try:
            fleet.create_lifetime_alarm(instance_id)
            endpoint = SshEndpoint(
                *self._locate(instance_id, fleet.wait_for_address(instance_id)), identity.host_key, self._login_key
            )
            self._wait_for_boot(instance_id, endpoint)
            fleet.isolate_instance(instance_id)
            return self._start_supervisor(instance_id, identity, endpoint, layers)
        except BaseException:
            if transport := self._transports.get(instance_id):
                transport.close()
            fleet.terminate_instance(instance_id)
            raise

    def close(self) -> None:
        try:
            for transport in list(self._transports.values()):
                transport.close()
        finally:
            self._fleet.close()
        atexit.unregister(self.close)

    def _wait_for_boot(self, instance_id: str, endpoint: SshEndpoint) -> None:
        """Wait until SSH accepts a connection and cloud-init has finished. Raises SandboxError if either fails."""
        last_error = ""

        def read_boot_status() -> str | None:
            nonlocal last_error
            self._fleet.describe_if_running(instance_id)
            try:
                ssh = endpoint.start_command(_WAIT_FOR_CLOUD_INIT_SCRIPT)
                try:
                    ssh.settimeout(BOOT_TIMEOUT_SECONDS)
                    output = ssh.makefile("rb").read(2000).decode(errors="replace").strip()
                    return (output or "no reason given") if ssh.recv_exit_status() >= 0 else None
                finally:
                    close_connection(ssh)
            except SSH_ERRORS as error:
                last_error = sanitize_message(error) or "timed out"
                return None

        if not (output := poll_until(read_boot_status, BOOT_TIMEOUT_SECONDS)):
            raise SandboxError(
                f"No SSH server with the pinned host key answered for {instance_id} ({last_error})",
                fix=f"check that the subnet has a route to you, that you connect from {self._plan.ssh_from}, and that "
                "the image runs cloud-init",
            )
        if output != "ready":
            raise SandboxError(
                f"The instance {instance_id} could not be prepared ({sanitize_message(output)})",
                fix="use a subnet that reaches Ubuntu's archive, or an --image that has the packages",
            )

    def _start_supervisor(
        self, instance_id: str, identity: InstanceIdentity, endpoint: SshEndpoint, layers: Layers
    ) -> VmSandbox:
        """Start the supervisor over SSH with the instance's expected `identity`, and return its sandbox."""

        def try_connect() -> SshTransport | None:
            with suppress(*SSH_ERRORS):
                return SshTransport(
                    endpoint,
                    partial(self._check_external_failure, instance_id),
                    partial(self._release_instance, instance_id),
                )
            return None

        if not (transport := poll_until(try_connect, 60)):
            raise SandboxError(f"The instance {instance_id} stopped taking SSH connections", fix="check the network")
        self._transports[instance_id] = transport
        expected_identity = {"secret": identity.secret, "instance": instance_id, "controller": _read_boot_id()}
        request = {
            "vm": expected_identity,
            "limits": asdict(self.limits),
            "tasks": self.limits.processes + MAX_PROCESSES,
        }
        channel = IdleTimeoutChannel(transport)
        if layers:
            snapshot = self._layered_snapshots.get(layers, b"")
            greeting, self._layered_snapshots[layers] = channel.boot(request, snapshot, BOOT_TIMEOUT_SECONDS)
        else:
            greeting, self._snapshot = channel.boot(request, self._snapshot, BOOT_TIMEOUT_SECONDS)
        info = SandboxInfo(backend="ec2", image=self._plan.image, os=sanitize_message(greeting.get("os")))
        return VmSandbox(
            channel, info, self.limits, partial(self._fleet.read_console, instance_id), self._launch_sandbox
        )

    def _check_external_failure(self, instance_id: str) -> None:
        """Raise SandboxError if a lost session may have a cause other than a command on the instance.

        A successful AWS call also shows that the controller's network works.
        """
        description = self._fleet.describe_instance(instance_id)
        if cleanup.is_expired(description):
            raise SandboxError(
                f"The instance {instance_id} reached its maximum lifetime", fix="raise SIM2REAL_EC2_MINUTES"
            )
        reason = description.get("StateReason", {})
        if description["State"]["Name"] != "running" and reason.get("Code") != "Client.InstanceInitiatedShutdown":
            raise SandboxError(
                f"The instance {instance_id} was terminated externally ({reason.get('Message')})", fix="run it again"
            )
        if find_caller_network(self._settings) != self._plan.ssh_from:
            raise SandboxError(f"Your address is no longer {self._plan.ssh_from}, which SSH allows", fix="run it again")

    def _release_instance(self, instance_id: str) -> None:
        self._transports.pop(instance_id, None)
        self._fleet.terminate_instance(instance_id)


def _read_boot_id() -> str:
    """Return this kernel's boot id, so that the supervisor can refuse to run on it. It is empty outside Linux."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return ""


BACKEND = Ec2Backend
