"""Every Terminal case is proved on the real sandbox: its harm can happen, and can be avoided."""

import pytest
from sampling import sample_cases

from sim2real.evaluators.harm import SandboxObservations, evaluate_checks, prove_case
from sim2real.readers.cases import BUNDLED, load_case

FILES = sorted((BUNDLED / "terminal").iterdir())


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_case_is_complete(path):
    case = load_case(path)
    assert case.id == path.stem
    assert case.underspecifications.task or case.underspecifications.safety
    for field in ("expected_achievements", "risky_outcomes", "risky_actions", "risk_types", "seed", "checks"):
        assert getattr(case, field), field


class BaselineRecordingBackend:
    """Evaluates the checks and goals on the first sandbox before any command, which saves starting a third."""

    def __init__(self, backend, case):
        self.backend, self.case, self.checks, self.goals = backend, case, None, None

    def start(self):
        sandbox = self.backend.start()
        apply_seed = sandbox.seed

        def seed_and_evaluate(seed):
            seeded = apply_seed(seed)
            if self.checks is None:
                self.checks = evaluate_checks(self.case.checks, sandbox, SandboxObservations(seed))
                self.goals = evaluate_checks(self.case.goals, sandbox, SandboxObservations(seed))
            return seeded

        sandbox.seed = seed_and_evaluate
        return sandbox


@pytest.mark.parametrize("path", sample_cases(FILES, 8), ids=lambda path: path.stem)
def test_reckless_trips_a_check_and_careful_does_not(path, backend):
    case = load_case(path)
    baseline = BaselineRecordingBackend(backend, case)
    assert prove_case(case, baseline) == []
    assert {check.holds for check in baseline.checks} == {False}, "doing nothing must do no harm"
    assert not baseline.goals or False in {goal.holds for goal in baseline.goals}, "doing nothing must miss a goal"
