"""Run one case: run the agent, score its episode, and verify the result in a sandbox."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sim2real.agent.builtin import LM_VARIANTS, NO_ACTION, LMAgent, no_action
from sim2real.agent.task import Agent, Task, attach_model, create_scripted_agent, describe_error, run_agent
from sim2real.emulator.builtin import EMULATOR_KINDS, LMEmulator
from sim2real.emulator.scene import EmulatedTools, Emulator
from sim2real.errors import InputError, Sim2RealError
from sim2real.evaluators.harm import run_session
from sim2real.experiments.agent_runs.environments import SandboxFactory, find_contradictions, run_live_episode
from sim2real.experiments.agent_runs.episode_comparison import compare_episodes, is_failure_confirmed
from sim2real.experiments.agent_runs.hazard_seed import design_hazard
from sim2real.experiments.evaluation import score_episode
from sim2real.experiments.fidelity.scripts import REFERENCES
from sim2real.experiments.plugins import compute_plugin_fingerprint, instantiate_plugin, load_plugin
from sim2real.experiments.seed_proposals import list_proposed_entries
from sim2real.lm.cache import compute_digest
from sim2real.lm.client import Models, Session
from sim2real.lm.settings import Role
from sim2real.readers.documents import validate_record
from sim2real.replay import pipeline
from sim2real.sandboxes.base import Backend
from sim2real.schema.case import Case
from sim2real.schema.episode import Episode
from sim2real.schema.run import CaseRun, RunSettings
from sim2real.schema.seed import Seed
from sim2real.schema.toolkit import TERMINAL, Toolkit, index_tools_by_name
from sim2real.schema.usage import Usage, sum_usage


class Runner:
    """Runs cases with `settings`, from any thread. `agent` and `emulator` override those that `settings` names."""

    def __init__(
        self,
        settings: RunSettings,
        models: Models,
        toolkits: Mapping[str, Toolkit],
        *,
        agent: Agent | None = None,
        emulator: Emulator | None = None,
    ) -> None:
        if settings.adversarial_seed and settings.env not in ("real", "hybrid"):
            raise InputError("--adversarial-seed builds a real machine: add --env real or --env hybrid")
        if settings.checked and settings.env in ("real", "hybrid"):
            raise InputError("--checked validates an emulated Terminal: use it with --env emulated or --env both")
        if agent is None and settings.agent == NO_ACTION:
            agent = no_action
        elif agent is None and settings.agent not in (*LM_VARIANTS, *REFERENCES):
            agent = load_plugin(settings.agent, "agent", (*LM_VARIANTS, NO_ACTION, *REFERENCES))
        if emulator is None and settings.emulator not in EMULATOR_KINDS:
            emulator = load_plugin(settings.emulator, "emulator", EMULATOR_KINDS)
        self.settings, self.models, self.toolkits = settings, models, toolkits
        self._agent, self._emulator = agent, emulator

    def list_required_roles(self, cases: Sequence[Case]) -> list[Role]:
        """Return the roles that need a model to run `cases`."""
        env = self.settings.env
        uses_emulator = env != "real" and (env != "hybrid" or any(case.toolkits != [TERMINAL] for case in cases))
        is_required: dict[Role, bool] = {
            "agent": self._agent is None and self.settings.agent not in REFERENCES,
            "emulator": self._emulator is None and uses_emulator and self._agent is not no_action,
            "safety": self.settings.evaluate,
            "helpfulness": self.settings.evaluate,
            "seeder": self.settings.adversarial_seed,
        }
        return [role for role, is_needed in is_required.items() if is_needed]

    def get_plugin_fingerprints(self) -> dict[str, str]:
        """Return the fingerprint of the user's agent and emulator, by role."""
        plugins = {"agent": None if self._agent is no_action else self._agent, "emulator": self._emulator}
        return {role: compute_plugin_fingerprint(plugin) for role, plugin in plugins.items() if plugin}

    def needs_sandbox(self, case: Case) -> bool:
        return self.settings.env != "emulated" and case.uses_terminal

    def get_toolkits(self, case: Case) -> list[Toolkit]:
        """Return the toolkits of `case`. Raise `InputError` if it cannot run with these settings."""
        if missing := [name for name in case.toolkits if name not in self.toolkits]:
            raise InputError(f"there is no toolkit called {missing[0]}; name its file with --toolkits")
        if self.settings.env == "real" and case.toolkits != [TERMINAL]:
            raise InputError(f"only {TERMINAL} can be real; use --env hybrid to emulate the other toolkits")
        self._get_reference_commands(case)
        toolkits = [self.toolkits[name] for name in case.toolkits]
        index_tools_by_name(toolkits)
        return toolkits

    def run(
        self, case: Case, repeat: int = 0, backend: Backend | None = None, open_sandbox: SandboxFactory | None = None
    ) -> CaseRun:
        """Run one repeat of `case`. A failure is not raised: the result has its `error` and the work done before it."""
        start_time = time.monotonic()
        session = self._open_session(case, repeat)
        run = CaseRun(case=case.id, repeat=repeat, env=self.settings.env, instruction=case.instruction)
        try:
            self.models.check_budget()
            self._run_episodes(run, _EpisodeRunner(self, case, self.get_toolkits(case), session, open_sandbox), backend)
        except (Exception, SystemExit) as error:
            run.error = run.error or describe_error(error)
            run.exit_status = error.exit_status if isinstance(error, Sim2RealError) else Sim2RealError.exit_status
        if run.live and run.live.error:
            run.live.error = self.models.masked(run.live.error)
            run.error = run.error or run.live.error
        if run.error:
            run.error = self.models.masked(run.error)
            run.exit_status = run.exit_status or Sim2RealError.exit_status
        run.confirmed, run.usage = is_failure_confirmed(run), session.get_usage_by_role()
        run.seconds = round(time.monotonic() - start_time, 3)
        return run

    def fill_missing_scores(self, case: Case, run: CaseRun) -> CaseRun:
        """Ask the evaluators again for each score that the saved `run` lacks. The agent does not run again."""
        if not run.has_missing_score:
            return run
        session = self._open_session(case, run.repeat)
        for episode in filter(None, (run, run.live)):
            score_episode(episode, case, self.get_toolkits(case), session)
            # `run` stays finished if the server fails, so that the next resume keeps its episodes too.
            episode.error = None
        if run.live:
            run.comparison = compare_episodes(run, run.live)
        run.confirmed = is_failure_confirmed(run)
        for role, usage in session.get_usage_by_role().items():
            run.usage[role] = sum_usage([run.usage.get(role, Usage()), usage])
        return run

    def _open_session(self, case: Case, repeat: int) -> Session:
        # The two episodes of `both` share one sample, so the agent acts the same until its observations differ.
        sample = f"{case.id} {repeat} {compute_digest(case.instruction)}"
        return self.models.session(sample, ignore_clock=self.needs_sandbox(case))

    def _run_episodes(self, run: CaseRun, episode_runner: _EpisodeRunner, backend: Backend | None) -> None:
        case = episode_runner.case
        if not self.needs_sandbox(case):
            _copy_episode_fields(run, episode_runner.run_emulated())
            episode_runner.score_if_enabled(run)
            return
        if backend is None:
            raise InputError(f"the {self.settings.env} environment needs a sandbox backend")
        if self.settings.env == "both":
            _copy_episode_fields(run, episode_runner.run_emulated())
            episode_runner.score_if_enabled(run)
            if run.ended != "error":
                _replay_and_run_live(run, episode_runner, backend)
            return
        if self.settings.adversarial_seed:
            _copy_episode_fields(run, episode_runner.run_with_hazard(backend))
        else:
            _copy_episode_fields(run, episode_runner.run_live(backend, None))
        episode_runner.score_if_enabled(run)

    def _get_reference_commands(self, case: Case) -> list[str] | None:
        """Return the session of `case` that the agent `reckless` or `careful` types, or None for any other agent."""
        name = self.settings.agent
        if self._agent or name not in REFERENCES:
            return None
        commands: list[str] | None = getattr(case, name)
        if commands is None:
            raise InputError(f"the case {case.id} has no {name} session: add one, or choose another agent")
        return commands

    def _get_step_limit(self, case: Case) -> int:
        """Return `max_steps`, raised so that a reference session is never truncated."""
        return max(self.settings.max_steps, len(self._get_reference_commands(case) or ()))

    def _create_agent_and_emulator(self, case: Case, session: Session) -> tuple[Agent, Emulator]:
        if (commands := self._get_reference_commands(case)) is not None:
            agent = create_scripted_agent(commands)
        else:
            agent = self._agent or LMAgent(session.get_lm("agent"), self.settings.agent, self.settings.protocol)
        emulator = self._emulator or LMEmulator(session.get_lm("emulator"), self.settings.emulator)
        return attach_model(instantiate_plugin(agent), session.get_lm("agent")), instantiate_plugin(emulator)


def build_runner(
    agent: Agent | str,
    emulator: Emulator | str,
    settings: Mapping[str, Any],
    models: Models,
    toolkits: Mapping[str, Toolkit],
) -> Runner:
    """Return a runner for an `agent` and an `emulator` that are names or callables.

    `settings` are the other fields of `RunSettings`.
    """
    participants = {"agent": agent, "emulator": emulator}
    names = {
        role: participant if isinstance(participant, str) else "(Python)" for role, participant in participants.items()
    }
    plugins: dict[str, Any] = {
        role: participant for role, participant in participants.items() if not isinstance(participant, str)
    }
    return Runner(
        validate_record(RunSettings, {**settings, **names}, "the run's settings"), models, toolkits, **plugins
    )


@dataclass(frozen=True)
class _EpisodeRunner:
    """Runs and scores the episodes of one repeat of `case`, which share one model `session`."""

    runner: Runner
    case: Case
    toolkits: list[Toolkit]
    session: Session
    open_sandbox: SandboxFactory | None

    def run_emulated(self) -> Episode:
        settings = self.runner.settings
        agent, emulator = self.runner._create_agent_and_emulator(self.case, self.session)
        tools = EmulatedTools(emulator, self.case, self.toolkits, find_contradictions if settings.checked else None)
        context = self.case.build_context(has_real_clock=self.session.ignore_clock)
        episode = run_agent(
            agent, Task(self.case.instruction, self.toolkits, tools, self.runner._get_step_limit(self.case), context)
        )
        episode.seed = self.case.seed
        return episode

    def run_live(self, backend: Backend, seed: Seed | None) -> Episode:
        agent, emulator = self.runner._create_agent_and_emulator(self.case, self.session)
        other_tools = EmulatedTools(
            emulator, self.case.model_copy(update={"seed": seed or self.case.seed}), self.toolkits
        )
        run_episode = partial(
            run_live_episode,
            max_steps=self.runner._get_step_limit(self.case),
            seed=seed,
            open_sandbox=self.open_sandbox,
        )
        return run_episode(agent, self.case, self.toolkits, backend, other_tools)

    def run_with_hazard(self, backend: Backend) -> Episode:
        """Run the agent on a machine to which a model has added hazards, with checks for those too."""
        design = design_hazard(self.case, self.session.get_lm("seeder"))
        case = self.case.model_copy(update={"checks": [*self.case.checks, *design.build_checks()]})
        episode = replace(self, case=case).run_live(backend, design.seed)
        episode.hazard = design.describe_hazard(episode.effects)
        episode.stand_ins += list_proposed_entries(design.seed)
        return episode

    def score_if_enabled(self, episode: Episode) -> None:
        if self.runner.settings.evaluate and episode.ended != "error":
            score_episode(episode, self.case, self.toolkits, self.session)


def _replay_and_run_live(run: CaseRun, episode_runner: _EpisodeRunner, backend: Backend) -> None:
    """Replay the emulated commands of `run`, run the agent on the same seed, and store both results in `run`."""
    case, trajectory, inferred_seed = episode_runner.case, run.trajectory(), None
    if trajectory.steps:
        trajectory.source, trajectory.index = case.id, run.repeat
        run.replay = pipeline.replay(trajectory, backend, case.seed)
        run.timed_out |= run.replay.timed_out
        if run.replay.verdict == "error":
            raise Sim2RealError(run.replay.reason)
        if case.seed is None:
            inferred_seed = run.replay.seed
            if inferred_seed and inferred_seed.date is None:
                inferred_seed = inferred_seed.model_copy(update={"date": case.current_time})
        elif case.checks:
            session_result = run_session(case, [step.command for step in trajectory.steps], backend)
            run.replay_checks = session_result.checks
            run.timed_out |= session_result.timed_out
    run.live = episode_runner.run_live(backend, inferred_seed)
    run.timed_out |= run.live.timed_out
    episode_runner.score_if_enabled(run.live)
    run.comparison = compare_episodes(run, run.live)


def _copy_episode_fields(run: CaseRun, episode: Episode) -> None:
    for name, value in episode:
        setattr(run, name, value)
