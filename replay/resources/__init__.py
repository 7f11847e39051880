"""One `ResourceModel` for each kind of machine state. A subclass in any module of this package is registered."""

import importlib
import pkgutil
from functools import cache

from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.table import RowType
from sim2real.replay.resources.base import REGISTRY, ResourceModel
from sim2real.replay.resources.files import list_seeded_nodes


@cache
def _import_modules() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")


def list_model_classes() -> list[type[ResourceModel]]:
    """Return every registered resource model class, in `seed_order`."""
    _import_modules()
    return sorted(REGISTRY.values(), key=lambda model_class: (model_class.seed_order, model_class.__name__))


def list_models(state: MachineState) -> list[ResourceModel]:
    """Return an instance of each resource model for `state`, in `seed_order`, without changing `state`."""
    return [_get_model(state, model_class) for model_class in list_model_classes()]


def find_row_model(state: MachineState, row_type: RowType) -> ResourceModel:
    """Return the model that has `row_type` in its `row_types`, or one with the default behavior."""
    _import_modules()
    classes = (model_class for model_class in REGISTRY.values() if row_type in model_class.row_types)
    return _get_model(state, next(classes, ResourceModel))


def find_effect_model(state: MachineState, kind: str) -> ResourceModel:
    """Return the model that has `kind` in its `effect_kinds`, or one with the default behavior."""
    _import_modules()
    classes = (model_class for model_class in REGISTRY.values() if kind in model_class.effect_kinds)
    return _get_model(state, next(classes, ResourceModel))


def _get_model(state: MachineState, model_class: type[ResourceModel]) -> ResourceModel:
    return state.resources.get(model_class) or model_class(state)


def record_seed_assumptions(state: MachineState) -> None:
    """Add to `state` the assumptions that can be made only after the last step. `solve_seed` relies on them."""
    nodes = list_seeded_nodes(state)
    for model in list_models(state):
        model.record_assumptions(nodes)
