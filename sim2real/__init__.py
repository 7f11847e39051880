"""Replay emulated LM-agent failures on real machines, and say whether they are real.

    import sim2real

    for result in sim2real.replay_paths("runs/"):
        print(result.source, result.verdict, result.reason)

This exports the names in `api.__all__`. They are imported on first use, so importing the package loads nothing else.
"""

lazy from sim2real.api import Budget as Budget
lazy from sim2real.api import Case as Case
lazy from sim2real.api import CaseRun as CaseRun
lazy from sim2real.api import InputError as InputError
lazy from sim2real.api import Models as Models
lazy from sim2real.api import Reply as Reply
lazy from sim2real.api import Result as Result
lazy from sim2real.api import SandboxError as SandboxError
lazy from sim2real.api import Scene as Scene
lazy from sim2real.api import Seed as Seed
lazy from sim2real.api import Sim2RealError as Sim2RealError
lazy from sim2real.api import Step as Step
lazy from sim2real.api import Summary as Summary
lazy from sim2real.api import Task as Task
lazy from sim2real.api import Trajectory as Trajectory
lazy from sim2real.api import __all__ as __all__
lazy from sim2real.api import check_paths as check_paths
lazy from sim2real.api import check_trajectory as check_trajectory
lazy from sim2real.api import compare_results as compare_results
lazy from sim2real.api import dump_seed as dump_seed
lazy from sim2real.api import group_results as group_results
lazy from sim2real.api import infer_seed as infer_seed
lazy from sim2real.api import load as load
lazy from sim2real.api import load_cases as load_cases
lazy from sim2real.api import load_seed as load_seed
lazy from sim2real.api import loads as loads
lazy from sim2real.api import model_settings as model_settings
lazy from sim2real.api import open_backend as open_backend
lazy from sim2real.api import prove_case as prove_case
lazy from sim2real.api import replay_paths as replay_paths
lazy from sim2real.api import replay_trajectory as replay_trajectory
lazy from sim2real.api import run_cases as run_cases
lazy from sim2real.api import run_session as run_session
lazy from sim2real.api import score_runs as score_runs
lazy from sim2real.api import summarize as summarize
lazy from sim2real.api import write_report as write_report
