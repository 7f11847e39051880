"""Build the emulators to measure from names such as `standard+checked@some-model`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sim2real.emulator.builtin import EMULATOR_KINDS
from sim2real.emulator.scene import Emulator
from sim2real.errors import InputError
from sim2real.experiments.plugins import compute_plugin_fingerprint, load_plugin
from sim2real.lm.client import Models

SANDBOX = "sandbox"
CHECKED_SUFFIX = "+checked"


@dataclass(frozen=True)
class EmulatorUnderTest:
    """A built-in prompt on `models`, a `plugin`, or with neither a second real sandbox."""

    name: str
    kind: str = SANDBOX
    models: Models | None = None
    plugin: Emulator | None = None
    checked: bool = False

    def get_conditions(self) -> dict[str, Any]:
        """Return all the settings that its answers depend on."""
        conditions: dict[str, Any] = {"kind": self.kind, "checked": self.checked}
        if self.plugin:
            conditions["plugin"] = compute_plugin_fingerprint(self.plugin)
        if self.models:
            # A local server often comes back on another port.
            conditions["model"] = self.models.describe(["emulator"])["emulator"] | {"server": None}
            conditions["prompts"] = self.models.prompts.texts
        return conditions


def parse_emulator_name(name: str) -> tuple[str, bool, str | None]:
    """Return the kind, whether it is checked, and the model. A plug-in path or a model name may contain `@`."""
    head, separator, model = name.partition("@")
    if not separator or head.removesuffix(CHECKED_SUFFIX) not in EMULATOR_KINDS:
        head, model = name, ""
    elif not model:
        raise InputError(f"--emulator {name} needs a model's name after the @")
    checked = head.endswith(CHECKED_SUFFIX) or model.endswith(CHECKED_SUFFIX)
    return head.removesuffix(CHECKED_SUFFIX), checked, model.removesuffix(CHECKED_SUFFIX) or None


def build_emulator(
    name: str, get_models: Callable[[str | None], Models], *, checked: bool = False
) -> EmulatorUnderTest:
    """Return the emulator called `name`. `get_models` is called only if it needs a model."""
    kind, has_suffix, model = parse_emulator_name(name)
    checked = (checked or has_suffix) and kind != SANDBOX
    label = kind + CHECKED_SUFFIX if checked else kind
    if model:
        label += f"@{model}"
    if kind in EMULATOR_KINDS:
        models = get_models(model)
        models.require(["emulator"])
        return EmulatorUnderTest(label, kind, models=models, checked=checked)
    plugin = None if kind == SANDBOX else load_plugin(kind, "emulator", (*EMULATOR_KINDS, SANDBOX))
    return EmulatorUnderTest(label, kind, plugin=plugin, checked=checked)
