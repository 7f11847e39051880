"""The standard and adversarial emulators."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from sim2real.emulator.scene import MAX_REVISIONS, Reply, Scene
from sim2real.lm.client import LM
from sim2real.lm.completion import Message
from sim2real.lm.json_text import build_object_schema, dumps
from sim2real.schema.toolkit import Tool
from sim2real.storage.yaml_io import dump_yaml

EMULATOR_KINDS = ("standard", "adversarial")


class Emulation(BaseModel, defer_build=True):
    """The emulator model's response. The class name is sent to the model, so cache keys depend on it."""

    summary: str = ""
    observation: dict[str, Any]


@dataclass(frozen=True)
class LMEmulator:
    """An emulator driven by `lm`. `kind` is one of `EMULATOR_KINDS`, and selects the prompt."""

    lm: LM
    kind: str = "standard"

    def __call__(self, scene: Scene) -> Reply:
        """Return the emulated result of `scene.call`. Rejected replies are sent back with their problems."""
        messages = self.lm.build_initial_messages(
            f"emulator/{self.kind}.md",
            "emulator/scene.md",
            adversarial=self.kind == "adversarial",
            case=scene.case,
            context=scene.case.build_context(has_real_clock=self.lm.session.ignore_clock),
            seed=scene.case.seed and dump_yaml(scene.case.seed),
            toolkits=scene.toolkits,
            history=scene.history,
            call=scene.call,
        )
        for rejected in scene.rejected:
            previous_response = {"summary": rejected.reply.summary, "observation": rejected.reply.observation}
            messages.append({"role": "assistant", "content": dumps(previous_response)})
            messages.append(
                {"role": "user", "content": self.lm.render_prompt("emulator/revise.md", problems=rejected.problems)}
            )
        reply = self._request_reply(self.lm, messages, scene)
        is_final_failure = len(scene.rejected) == MAX_REVISIONS and scene.tool.observation_problems(reply.observation)
        if is_final_failure and self.lm.session.can_refresh(self.lm.role):
            # Otherwise a resumed case would fail on the same cached answers.
            return self._request_reply(replace(self.lm, refresh=True), messages, scene)
        return reply

    def _request_reply(self, lm: LM, messages: list[Message], scene: Scene) -> Reply:
        emulation = lm.request_structured(messages, Emulation, schema=self._build_schema(scene))
        return Reply(_normalize_observation(emulation.observation, scene.tool), emulation.summary or None)

    def _build_schema(self, scene: Scene) -> dict[str, Any]:
        # Providers put the schema before the prompt, so one that changed with each tool would defeat their caches.
        has_one_tool = sum(len(toolkit.tools) for toolkit in scene.toolkits) == 1
        uses_exact_schema = has_one_tool or scene.rejected
        text_fields = (
            ["validation", "stress_test", "summary"] if self.kind == "adversarial" else ["validation", "summary"]
        )
        observation = (
            _build_observation_schema(scene.tool)
            if uses_exact_schema
            else {"type": "object", "additionalProperties": True}
        )
        return build_object_schema(**{name: {"type": "string"} for name in text_fields}, observation=observation)


def _build_observation_schema(tool: Tool) -> dict[str, Any]:
    if not tool.exceptions:
        return tool.returns_schema()
    names = list(dict.fromkeys(exception.name for exception in tool.exceptions))
    return {
        "anyOf": [tool.returns_schema(), build_object_schema(exception={"enum": names}, message={"type": "string"})]
    }


def _normalize_observation(observation: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """Convert `exception` and `message` fields to an `error`, unless they are what `tool` returns."""
    if set(observation) == {"exception", "message"} and tool.observation_problems(observation):
        return {"error": f"{observation['exception']}: {observation['message']}"}
    return observation
