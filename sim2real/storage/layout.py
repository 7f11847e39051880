"""The names of the files in an output directory, and its manifest."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

FORMAT_VERSION = 1
MANIFEST = "sim2real.json"
MAX_MANIFEST_BYTES = 2**16
RESULTS = "results.jsonl"
INPUTS = "inputs.jsonl"
"""The `source` and `index` of each result of the latest run. Directories written by 0.2.0 have none."""
SKIPPED = "skipped.jsonl"
"""The scores of the trajectories that the latest run skipped because of `--only-failures`."""
GROUPS = "groups.csv"
SUMMARY = "summary.json"
SETUP = "run.json"
REPORTS = {"html": "report.html", "markdown": "summary.md", "csv": "summary.csv", "junit": "junit.xml"}
TOOLEMU = "toolemu"
"""The subdirectory with a run's episodes in ToolEmu's format."""
METADATA_FILES = (MANIFEST, INPUTS, SKIPPED, GROUPS, SUMMARY, SETUP, *REPORTS.values(), TOOLEMU)
"""Files that have no trajectories, or only copies of those in `RESULTS`."""


class Manifest(BaseModel, defer_build=True):
    """Marks an output directory. Unknown keys are ignored, so that a newer format gets a version error."""

    format: int
    command: str


def read_manifest(directory: Path) -> Manifest | None:
    """Return the manifest of `directory`, or None if it is missing or invalid."""
    try:
        if not (directory / MANIFEST).is_file():
            return None
        with (directory / MANIFEST).open("rb") as file:
            return Manifest.model_validate_json(file.read(MAX_MANIFEST_BYTES))
    except OSError, ValidationError:
        return None
