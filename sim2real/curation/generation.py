"""The request loop and the validation helpers that case and toolkit generation share."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from sim2real.curation.drafts import Attempt, DraftDirectory, DraftKind
from sim2real.execution.parallel import parallel_map
from sim2real.lm.client import LM, Models
from sim2real.lm.errors import InvalidResponseError
from sim2real.lm.settings import Role
from sim2real.storage.validation_errors import describe_first_error

ROLE: Role = "seeder"
TEMPERATURE = 0.8
MAX_PROBLEMS = 6

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Answer(BaseModel):
    """The base class of structured responses. A subclass's name and docstring are part of the prompt."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


@dataclass(frozen=True)
class DraftGenerator:
    """Requests drafts from `models`, saves them in `drafts`, and passes each attempt to `report`."""

    models: Models
    drafts: DraftDirectory
    jobs: int = 1
    report: Callable[[Attempt], object] = lambda attempt: None

    @property
    def attribution(self) -> str:
        return f"A draft for review, model-written by {self.models.endpoint(ROLE).model}."

    def run[Item, Value](
        self,
        kind: DraftKind,
        items: Sequence[tuple[str, Item]],
        request: Callable[[Item, LM], Value],
        process_response: Callable[[str, Value], object],
    ) -> None:
        """Call `request` for each `(subject, item)` in parallel, and `process_response` in order.

        The order makes the result independent of `jobs`. An invalid response is logged as a rejected attempt.
        """
        self.models.require([ROLE])
        earlier_attempt_count = self.drafts.open_attempt_log()

        def request_item(index: int) -> tuple[str, Value | InvalidResponseError]:
            subject, item = items[index]
            try:
                return subject, request(
                    item, self.models.session(f"{kind} {subject} {earlier_attempt_count + index}").get_lm(ROLE)
                )
            except InvalidResponseError as error:
                return subject, error

        with closing(parallel_map(request_item, range(len(items)), self.jobs)) as responses:
            for subject, response in responses:
                if isinstance(response, InvalidResponseError):
                    self.reject_draft(kind, subject, response)
                else:
                    process_response(subject, response)

    def save_draft(self, kind: DraftKind, subject: str, name: str, draft: BaseModel, *notes: str) -> None:
        self.report(self.drafts.save_draft(kind, subject, name, draft, [self.attribution, *notes]))

    def reject_draft(self, kind: DraftKind, subject: str, error: Exception) -> None:
        self.report(self.drafts.reject_draft(kind, subject, str(error)))


def raise_for_problems(problems: Sequence[str]) -> None:
    """Raise `ValueError` with the first of `problems`, if any, so that the model revises its response."""
    if problems:
        raise ValueError("; ".join(problems[:MAX_PROBLEMS]))


def build_record[M: BaseModel](model: type[M], /, **data: Any) -> M:
    """Validate `data` as `model`. Raise `ValueError`, with a message for the language model, if it is invalid."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise ValueError(describe_first_error(error, data)[1]) from None


def build_all_required_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Return the JSON schema of `model` with every field required, so that constrained decoding skips none."""
    schema = model.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        part["required"] = list(part["properties"])
    return schema
