"""`sim2real clean`."""

from sim2real.cli.options import Json, Sandbox
from sim2real.cli.output import print_json, print_plain_lines
lazy from sim2real.sandboxes.maintenance import remove_orphans


def command(as_json: Json = False, sandbox: Sandbox = "docker") -> None:
    """Remove what a crash left behind.

    On EC2, that is your expired instances: wherever a run from this machine did not clean up, and with --sandbox ec2
    also in the region that is set.
    """
    removed = remove_orphans(sandbox)
    if as_json:
        print_json({"removed": removed})
    else:
        print_plain_lines(removed or ["Nothing was left behind."])
