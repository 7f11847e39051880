"""The options of every command that calls a model."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from sim2real.cli.output import print_notice
from sim2real.errors import InputError
lazy from sim2real.lm.client import Budget, Models
lazy from sim2real.lm.prompts import Prompts
lazy from sim2real.lm.settings import Role, model_settings


class ModelOptions(NamedTuple):
    """Each field is an option. See `add_model_options`."""

    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model for every role. OPENAI_BASE_URL chooses the server.")
    ] = None
    models: Annotated[
        Path | None, typer.Option(metavar="FILE", help="YAML with a model, server and prices for each role.")
    ] = None
    temperature: Annotated[
        float | None, typer.Option(min=0, metavar="T", help="For every role.  [default: 0, or 0.8 to generate]")
    ] = None
    max_tokens: Annotated[int | None, typer.Option(min=1, metavar="N", help="The longest that one answer may be.")] = (
        None
    )
    timeout: Annotated[
        float | None,
        typer.Option(min=0.01, metavar="SECONDS", help="Deadline for each attempt.  [default: 300]"),
    ] = None
    retries: Annotated[
        int | None, typer.Option(min=0, max=100, metavar="N", help="For a failed request.  [default: 5]")
    ] = None
    budget_tokens: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Stop once this many tokens are used.")
    ] = None
    budget_dollars: Annotated[
        float | None, typer.Option(min=0, metavar="N", help="Stop once this much is spent. Needs prices in --models.")
    ] = None
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Record answers here, and reuse those that it has.")
    ] = None
    offline: Annotated[bool, typer.Option("--offline", help="Answer only from --cache, and contact no server.")] = False
    prompts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Prompts that override ours. See `run --copy-prompts`.")
    ] = None

    @contextmanager
    def open(self, jobs: int, roles: dict[Role, str | None] | None = None, budget_divisor: int = 1) -> Iterator[Models]:
        """Yield a model client with `jobs` concurrent requests and `1 / budget_divisor` of the budget."""
        if self.offline and not (self.cache and self.cache.is_dir()):
            raise InputError("--offline needs --cache DIR, a directory that an earlier run recorded")
        if self.cache and self.cache.exists() and not self.cache.is_dir():
            raise InputError(f"{self.cache}: --cache needs a directory")
        overrides = {name: getattr(self, name) for name in ("temperature", "max_tokens", "timeout", "retries")}
        tokens, dollars = self.budget_tokens, self.budget_dollars
        models = Models(
            model_settings(self.model, file=self.models, roles=roles, **overrides),
            prompts=Prompts(self.prompts),
            cache=self.cache,
            offline=self.offline,
            budget=Budget(tokens and tokens // budget_divisor, dollars and dollars / budget_divisor),
            concurrency=jobs,
            notify=print_notice,
        )
        with closing(models):
            yield models


def add_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate `command`, replacing its keyword-only parameter `lm` with one option per field of `ModelOptions`."""

    @wraps(command)
    def wrapper(**options: Any) -> None:
        lm = ModelOptions(*(options.pop(name) for name in ModelOptions._fields))
        command(lm=lm, **options)

    model_parameters = inspect.signature(ModelOptions).parameters.values()
    parameters: list[inspect.Parameter] = []
    for declared in inspect.signature(command).parameters.values():
        replacements = model_parameters if declared.name == "lm" else [declared]
        parameters += [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in replacements]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
