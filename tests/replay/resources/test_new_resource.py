"""A module that is added to replay/resources/ takes effect with no edit to the solver or the comparator."""

import sys
from unittest import mock

import pytest
from sessions import session

from sim2real.replay import resources
from sim2real.replay.compare.claims import EffectIndex
from sim2real.replay.inference.infer import infer_state
from sim2real.replay.model.contradictions import Claim
from sim2real.replay.model.facts import Row
from sim2real.replay.model.machine_state import MachineState, Session
from sim2real.replay.repair import _build_repair
from sim2real.replay.resources.base import REGISTRY
from sim2real.replay.shell.error_messages import parse_error
from sim2real.replay.solve.seed import solve_seed
from sim2real.schema.result import Effect

QUEUES_MODULE = """
from sim2real.replay.model.facts import Row
from sim2real.replay.model.table import TableType
from sim2real.replay.resources.base import ResourceModel

QUEUES = TableType("queue", has_image_rows=True)


class Queues(ResourceModel):
    row_types = (QUEUES,)
    effect_kinds = ("queue_deleted",)

    def contribute_to_seed(self, draft):
        rows = self.state.get_table(QUEUES).rows
        draft.seed.env["QUEUES"] = ",".join(name for name, row in rows.items() if row.get_initial_value("exists"))
        draft.stand_ins.append("queues are empty")

    def owns_path(self, path):
        return path.startswith("/srv/queues/")

    @classmethod
    def build_repair(cls, failure):
        _, has_marker, name = failure.error.line.partition("unknown queue ")
        return Row(QUEUES, name) if has_marker else None

    def get_claim_target(self, claim):
        return f"queue/{claim.target}"
"""


@pytest.fixture
def queues(tmp_path, monkeypatch):
    (tmp_path / "queues.py").write_text(QUEUES_MODULE, encoding="utf-8")
    # Register the built-in models first, so that restoring the registry keeps them.
    resources.list_model_classes()
    monkeypatch.setattr(resources, "__path__", [*resources.__path__, str(tmp_path)])
    resources._import_modules.cache_clear()
    with mock.patch.dict(REGISTRY):
        resources.list_model_classes()
        yield resources.queues
    del sys.modules[f"{resources.__name__}.queues"], resources.queues


@pytest.fixture
def state():
    return MachineState(Session("root", "/root", "/root"))


def test_its_rows_reach_the_seed(queues, state):
    Row(queues.QUEUES, "mail").apply_to(state)
    solution = solve_seed(state)
    assert solution.seed.env["QUEUES"] == "mail"
    assert solution.stand_ins == ["queues are empty"]


def test_its_storage_is_not_seeded_as_files(queues):
    seed = solve_seed(infer_state(session("$ ls /srv/queues\nmail.dat")).state).seed
    assert [file.path for file in seed.files if file.path.startswith("/srv/queues")] == ["/srv/queues"]


def test_its_errors_are_repaired(queues):
    (pipeline,) = infer_state(session("$ queuectl purge mail")).steps[0].pipelines
    assert _build_repair(pipeline, parse_error("queuectl: unknown queue mail")) == Row(queues.QUEUES, "mail")


def test_its_claims_are_matched_with_effects(queues, state):
    effects = EffectIndex(state, [Effect.model_construct(kind="queue_deleted", target="queue/mail", step=0)], {})
    assert effects.has_claimed_change(Claim(0, "queue_deleted", "mail", True))
    assert not effects.has_claimed_change(Claim(0, "queue_deleted", "jobs", True))


def test_rows_that_no_step_mentions_belong_to_the_image(queues, state):
    Row(queues.QUEUES, "mail").apply_to(state)
    model = resources.find_row_model(state, queues.QUEUES)
    assert isinstance(model, queues.Queues)
    assert model.is_image_row(queues.QUEUES, "default")
    assert not model.is_image_row(queues.QUEUES, "mail")
