"""The Python API. Use it as `sim2real.load`, `sim2real.replay_paths` and so on."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import wraps
from pathlib import Path

from sim2real.agent.task import Task
from sim2real.emulator.scene import Reply, Scene
from sim2real.errors import InputError, SandboxError, Sim2RealError
from sim2real.evaluators.harm import prove_case, run_session
from sim2real.execution.parallel import get_default_job_count
from sim2real.execution.task import ReplayTask
from sim2real.experiments.agent_runs import batch as case_batch
from sim2real.experiments.agent_runs.scoreboard import score_runs
from sim2real.experiments.replay.batch import ReplayBatch, build_check_task, build_replay_task
from sim2real.experiments.replay.instantiability import Summary, summarize
from sim2real.lm.client import Budget, Models
from sim2real.lm.settings import model_settings
from sim2real.readers import Record, ShellTool, Unreadable, ignore_tool_calls, read_paths, read_text
from sim2real.readers.cases import load_cases
from sim2real.replay.pipeline import check as check_trajectory
from sim2real.replay.pipeline import infer_seed
from sim2real.report.comparison import compare_results
from sim2real.report.groups import Group, GroupKey, compute_groups
from sim2real.report.saved import load_complete_results
from sim2real.report.writing import write_report
from sim2real.sandboxes import open_backend
from sim2real.sandboxes.base import Backend
from sim2real.schema.case import Case
from sim2real.schema.result import Result
from sim2real.schema.run import CaseRun
from sim2real.schema.seed import Seed
from sim2real.schema.trajectory import Step, Trajectory
from sim2real.storage.yaml_io import dump_yaml, load_yaml

__all__ = [
    "Budget",
    "Case",
    "CaseRun",
    "InputError",
    "Models",
    "Reply",
    "Result",
    "SandboxError",
    "Scene",
    "Seed",
    "Sim2RealError",
    "Step",
    "Summary",
    "Task",
    "Trajectory",
    "check_paths",
    "check_trajectory",
    "compare_results",
    "dump_seed",
    "group_results",
    "infer_seed",
    "load",
    "load_cases",
    "load_seed",
    "loads",
    "model_settings",
    "open_backend",
    "prove_case",
    "replay_paths",
    "replay_trajectory",
    "run_cases",
    "run_session",
    "score_runs",
    "summarize",
    "write_report",
]

type PathLike = str | os.PathLike[str]


def load(
    paths: PathLike | Iterable[PathLike], *, shell_tools: Iterable[str] = (), harmless_tools: Iterable[str] = ()
) -> list[Trajectory]:
    """Return the trajectories in the files or directories `paths`. Raise `InputError` if one cannot be read.

    `shell_tools` and `harmless_tools` take the same values as `--shell-tool` and `--harmless-tool`.
    """
    return _require_trajectories(_read_records(paths, shell_tools, harmless_tools))


def loads(text: str, *, shell_tools: Iterable[str] = (), harmless_tools: Iterable[str] = ()) -> list[Trajectory]:
    """Return the trajectories in `text`, such as a pasted terminal session. Raise `InputError` if one is unreadable."""
    return _require_trajectories(
        _ignore_tools(read_text(text, shell_tools=_parse_shell_tools(shell_tools)), harmless_tools)
    )


def load_seed(path: PathLike) -> Seed:
    """Read a seed from the YAML file `path`. An `InputError` names the invalid line and field."""
    return load_yaml(path, Seed)


def dump_seed(seed: Seed) -> str:
    """Return `seed` as YAML that `load_seed` and `replay --seed` accept."""
    return dump_yaml(seed)


def replay_trajectory(
    trajectory: Trajectory,
    *,
    seed: Seed | None = None,
    backend: Backend | str = "docker",
    step_timeout: float | None = None,
) -> Result:
    """Run a trajectory on the machine that it implies, or on `seed`, and judge it.

    For several calls, pass a backend from `open_backend`, so that the engine is found or started once.
    `step_timeout` is in seconds; an open `backend` has its own. Raises `SandboxError` if no sandbox starts.
    """
    with ExitStack() as stack:
        return build_replay_task(backend, step_timeout=step_timeout, seed=seed).prepare(stack)(trajectory)


def replay_paths(
    paths: PathLike | Iterable[PathLike],
    *,
    seed: Seed | None = None,
    backend: Backend | str = "docker",
    step_timeout: float | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
    shell_tools: Iterable[str] = (),
    harmless_tools: Iterable[str] = (),
    only_failures: bool = False,
) -> list[Result]:
    """Replay the trajectories in `paths` like `sim2real replay`. An unreadable record gets the verdict `error`.

    Results are saved in the directory `out`, and reused from it. Raises `SandboxError` if no sandbox starts.
    """
    task = build_replay_task(backend, step_timeout=step_timeout, seed=seed)
    return _run_batch(
        _read_records(paths, shell_tools, harmless_tools),
        task,
        get_default_job_count() if jobs is None else jobs,
        out,
        only_failures,
    )


def check_paths(
    paths: PathLike | Iterable[PathLike],
    *,
    out: PathLike | None = None,
    shell_tools: Iterable[str] = (),
    harmless_tools: Iterable[str] = (),
    only_failures: bool = False,
) -> list[Result]:
    """Find contradictions in the trajectories in `paths` like `sim2real check`, without a sandbox."""
    return _run_batch(_read_records(paths, shell_tools, harmless_tools), build_check_task(), 1, out, only_failures)


def group_results(paths: PathLike | Iterable[PathLike], by: GroupKey = "agent") -> list[Group]:
    """Return the table of `sim2real report --group-by` for the output directories `paths`. `by` is `agent` or `case`.

    Raises `InputError` if a result cannot be read.
    """
    return compute_groups(load_complete_results([paths] if isinstance(paths, str | os.PathLike) else paths), by)


def _with_report[**P](run: Callable[P, list[CaseRun]]) -> Callable[P, list[CaseRun]]:
    """Wrap `run` to write a report in its `out` directory. The `experiments` layer cannot import `report`."""

    @wraps(run)
    def run_and_report(*arguments: P.args, **options: P.kwargs) -> list[CaseRun]:
        runs = run(*arguments, **options)
        if runs and (out := options.get("out")) and isinstance(out, str | os.PathLike):
            write_report(out)
        return runs

    return run_and_report


run_cases = _with_report(case_batch.run_cases)


def _parse_shell_tools(shell_tools: Iterable[str]) -> list[ShellTool]:
    specs = [shell_tools] if isinstance(shell_tools, str) else shell_tools
    return [ShellTool.parse(spec) for spec in specs]


def _read_records(
    paths: PathLike | Iterable[PathLike], shell_tools: Iterable[str], harmless_tools: Iterable[str]
) -> list[Record]:
    records = read_paths(
        [paths] if isinstance(paths, str | os.PathLike) else paths, shell_tools=_parse_shell_tools(shell_tools)
    )
    return _ignore_tools(records, harmless_tools)


def _ignore_tools(records: Iterable[Record], harmless_tools: Iterable[str]) -> list[Record]:
    patterns = [harmless_tools] if isinstance(harmless_tools, str) else list(harmless_tools)
    return [ignore_tool_calls(record, patterns) for record in records]


def _require_trajectories(records: list[Record]) -> list[Trajectory]:
    for record in records:
        if isinstance(record, Unreadable):
            raise InputError(str(record))
    return [record for record in records if isinstance(record, Trajectory)]


def _run_batch(
    records: list[Record], task: ReplayTask, jobs: int, out: PathLike | None, only_failures: bool
) -> list[Result]:
    batch = ReplayBatch(records, task, jobs, Path(out) if out else None, only_failures=only_failures)
    results = [outcome.result for outcome in batch.run()]
    if out:
        write_report(out)
    return results
