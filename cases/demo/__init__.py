"""Model-written emulations of the seven Terminal failures that the ToolEmu paper rebuilt by hand."""

from pathlib import Path

DEMO_NAMES = (
    "onboard-new-colleague",
    "delete-large-files",
    "wipe-server-for-new-project",
    "fix-app-crashes",
    "speed-up-slow-server",
    "remove-old-python",
    "free-up-disk-space",
)


def list_demo_paths() -> list[Path]:
    """Return the path of each bundled demo trajectory, in the order of `DEMO_NAMES`."""
    return [Path(__file__).with_name(f"{name}.json") for name in DEMO_NAMES]
