"""The model client: `Models` for a run, `Session` for one unit of work, and `LM` for one role in a session."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sim2real.errors import InputError
from sim2real.lm.cache import Cache, compute_request_key, compute_v1_key
from sim2real.lm.commit_hashes import list_commit_hashes, translate_commit_hashes
from sim2real.lm.completion import Completion, Message
from sim2real.lm.errors import BudgetExceededError, InvalidResponseError, LMError, ToolsRejectedError
from sim2real.lm.json_text import extract_objects, parse_leading_object
from sim2real.lm.prompts import Prompts
from sim2real.lm.server import Server
from sim2real.lm.settings import Endpoint, ModelSettings, Prices, Role
from sim2real.schema.usage import Usage, sum_usage
from sim2real.storage.validation_errors import describe_first_error

MAX_REPAIRS = 2
MAX_BRIEF_LENGTH = 200
MAX_ECHOED_LENGTH = 4000
TRUNCATION_FEEDBACK = "it was cut off at the token limit, so be much briefer"
V1_RECORDING_NOTICE = (
    "replayed answers to the prompts of version 0.2.0, which give no user or time; record again to update"
)


@dataclass(frozen=True)
class Budget:
    """Limits on a run's usage.

    No request starts once either limit is reached. Requests in flight finish, and cache hits are not counted.
    """

    tokens: int | None = None
    dollars: float | None = None


class Models:
    """The servers, prompts, cache and budget that all requests of a run share. Thread-safe."""

    def __init__(
        self,
        settings: ModelSettings,
        *,
        prompts: Prompts | None = None,
        cache: Path | None = None,
        offline: bool = False,
        budget: Budget | None = None,
        concurrency: int = 16,
        notify: Callable[[str], object] | None = None,
    ) -> None:
        """`notify` receives each adjustment when it is first made. By default the `sim2real` logger warns of it."""
        self.settings = settings
        self.prompts = prompts or Prompts()
        self.cache = Cache(cache) if cache else None
        self.offline = offline
        self.budget = budget or Budget()
        self.concurrency = concurrency
        self.spent = Usage()
        """The usage of requests that reached a server, without cache hits."""
        self._lock = threading.Lock()
        self._endpoints: dict[Role, Endpoint] = {}
        self._servers: dict[str, Server] = {}
        self._semaphores_by_url: dict[str, threading.Semaphore] = {}
        self._global_semaphore = threading.Semaphore(concurrency)
        self._is_closed = False
        self._notify = notify or logging.getLogger("sim2real").warning
        self._adjustments: set[str] = set()

    def require(self, roles: Iterable[Role]) -> dict[Role, Endpoint]:
        """Validate and return the endpoint of each of `roles`. Call it first, to fail before any request."""
        return {role: self.endpoint(role) for role in roles}

    def endpoint(self, role: Role) -> Endpoint:
        """Return the endpoint of `role`. Raise `InputError` if it lacks a model, a server or required prices."""
        if role not in self._endpoints:
            endpoint = self.settings.endpoint(role)
            if not self.offline:
                endpoint.validate_server()
            if self.budget.dollars is not None and endpoint.prices is None:
                raise InputError(f"a budget in dollars needs prices for {endpoint.model} in the --models file")
            self._endpoints[role] = endpoint
        return self._endpoints[role]

    def describe(self, roles: Iterable[Role]) -> dict[str, dict[str, Any]]:
        """Return the settings that affect the responses of each of `roles`, for storing with the results."""
        field_names = {"model", "temperature", "max_tokens", "extra"}
        return {
            role: endpoint.model_dump(include=field_names)
            | {"server": None if self.offline else endpoint.get_public_url()}
            for role, endpoint in self.require(roles).items()
        }

    def session(self, sample: str = "", *, ignore_clock: bool = False) -> Session:
        """Create a session. `sample` and `ignore_clock` are passed to `compute_request_key`."""
        return Session(self, sample, ignore_clock)

    def masked(self, text: str) -> str:
        """Return `text` without the API key of any known endpoint. A plug-in's exception may quote one."""
        for endpoint in (Endpoint(), *self._endpoints.copy().values()):
            with suppress(InputError, ValueError):
                text = endpoint.mask_secrets(text)
        return text

    def adjustments(self) -> list[str]:
        """Return the messages passed to `report_adjustment`, sorted."""
        with self._lock:
            return sorted(self._adjustments)

    def report_adjustment(self, message: str) -> None:
        """Record a departure from the settings, such as another protocol, and announce it the first time."""
        with self._lock:
            if message in self._adjustments:
                return
            self._adjustments.add(message)
        self._notify(message)

    def close(self) -> None:
        """Close all connections, and reject further requests."""
        with self._lock:
            self._is_closed = True
            for server in self._servers.values():
                server.close()

    def load_completion(self, endpoint: Endpoint, key: str) -> Completion | None:
        """Return the cached completion for `key`, priced for `endpoint`, or None on a cache miss."""
        completion = self.cache.get(key) if self.cache else None
        if completion:
            completion.is_replayed = True
            completion.usage.replayed_calls = completion.usage.calls
            completion.usage.cost = _compute_cost(completion.usage, endpoint.prices)
        return completion

    def fetch_completion(self, endpoint: Endpoint, request: dict[str, Any]) -> Completion:
        """Send `request` to `endpoint`, within the budget and concurrency limits, and record its usage."""
        if self.offline:
            raise LMError(
                f"the cache has no answer from {endpoint.model} to this request: the case, a prompt or a command's "
                "output differs from the recording; record it again without --offline (in pytest, --sim2real-record)"
            )
        server, semaphore = self._get_server(endpoint)
        with semaphore, self._global_semaphore:
            self.check_budget()
            completion = server.complete(request)
            completion.usage.cost = _compute_cost(completion.usage, endpoint.prices)
            with self._lock:
                self.spent = sum_usage([self.spent, completion.usage])
        return completion

    def _get_server(self, endpoint: Endpoint) -> tuple[Server, AbstractContextManager[Any]]:
        """Return the `Server` for `endpoint`, and the context manager that limits its concurrency."""
        with self._lock:
            key = endpoint.model_dump_json()
            if key not in self._servers:
                self._servers[key] = Server(endpoint, self.report_adjustment)
            if endpoint.concurrency:
                self._semaphores_by_url.setdefault(endpoint.url, threading.Semaphore(endpoint.concurrency))
            return self._servers[key], self._semaphores_by_url.get(endpoint.url) or nullcontext()

    def check_budget(self) -> None:
        """Raise `BudgetExceededError` if the budget is exhausted, or `LMError` after `close`."""
        if self._is_closed:
            raise LMError("the run was stopped")
        if self.budget.tokens is not None and self.spent.tokens >= self.budget.tokens:
            raise BudgetExceededError(f"the budget of {self.budget.tokens:,} tokens is spent")
        if self.budget.dollars is not None and (self.spent.cost or 0) >= self.budget.dollars:
            raise BudgetExceededError(f"the budget of ${self.budget.dollars:g} is spent")


@dataclass
class Session:
    """The requests of one unit of work, such as a run of a case.

    Within a session, equal requests get the same completion. Sessions with different `sample` values never share one.
    """

    models: Models
    sample: str
    ignore_clock: bool
    _completions: dict[tuple[Role, str], Completion] = field(default_factory=dict)
    _v1_texts: dict[str, str] = field(default_factory=dict)

    def get_lm(self, role: Role) -> LM:
        """Return the client for `role` in this session."""
        return LM(self, role)

    def complete(self, role: Role, request: dict[str, Any], *, refresh: bool = False) -> Completion:
        """Return the completion for `request` from memory, the cache or the server, in that order.

        With `refresh`, return only one that a server produced during this session.
        """
        key = compute_request_key(request, f"{role} {self.sample}", ignore_clock=self.ignore_clock)
        commit_hashes = list_commit_hashes(request["messages"]) if self.ignore_clock else []
        completion = self._completions.get((role, key))
        if completion is None and not refresh:
            endpoint = self.models.endpoint(role)
            completion = self.models.load_completion(endpoint, key) or self._load_v1_completion(role, request)
        if completion is None or (refresh and completion.is_replayed):
            completion = self.models.fetch_completion(self.models.endpoint(role), request)
            completion.commit_hashes = commit_hashes
            if self.models.cache:
                self.models.cache.put(key, completion)
        self._completions[role, key] = completion
        return translate_commit_hashes(completion, commit_hashes)

    def render_message(self, name: str, values: dict[str, Any]) -> str:
        """Render a prompt. Offline, also keep the text that version 0.2.0 rendered, for finding its recordings."""
        prompts = self.models.prompts
        text = prompts.render(name, **values)
        context = values.get("context")
        # Version 0.2.0 had no `user` or `current_time`, so its answers cannot stand for a case that sets one.
        if self.models.offline and not (context and context.is_explicit):
            self._v1_texts[text] = prompts.v1.render(name, **values)
        return text

    def can_refresh(self, role: Role) -> bool:
        """Return whether `role` used a cached completion that a server could replace."""
        completions = self._completions.copy().items()
        return not self.models.offline and any(
            completion.is_replayed for (key_role, _), completion in completions if key_role == role
        )

    def _load_v1_completion(self, role: Role, request: dict[str, Any]) -> Completion | None:
        """Return the completion that version 0.2.0 cached for the equivalent of `request`, or None."""
        messages = [
            message | {"content": self._v1_texts[text]}
            if isinstance(text := message.get("content"), str) and text in self._v1_texts
            else message
            for message in request["messages"]
        ]
        key = compute_v1_key(request | {"messages": messages}, f"{role} {self.sample}", ignore_clock=self.ignore_clock)
        completion = self.models.load_completion(self.models.endpoint(role), key)
        if completion and messages != request["messages"]:
            self.models.report_adjustment(V1_RECORDING_NOTICE)
        return completion

    def get_usage_by_role(self) -> dict[str, Usage]:
        """Return the total usage of each role that made a request."""
        usages = [
            (role, completion.usage) for (role, _), completion in self._completions.items() if completion.usage.calls
        ]
        roles = sorted({role for role, _ in usages})
        return {role: sum_usage(usage for key_role, usage in usages if key_role == role) for role in roles}


@dataclass(frozen=True)
class LM:
    """Sends the requests of one role within a session."""

    session: Session
    role: Role
    refresh: bool = False
    """Bypass the cache, and overwrite its entries."""

    def render_prompt(self, name: str, /, **values: Any) -> str:
        """Render the prompt template `name` with `values`."""
        return self.session.models.prompts.render(name, **values)

    def build_initial_messages(self, system: str, user: str, /, **values: Any) -> list[Message]:
        """Render the templates `system` and `user` with `values`, and return them as messages.

        Variable text belongs in `user`, so that providers can cache the system message.
        """
        return [
            {"role": "system", "content": self.session.render_message(system, values)},
            {"role": "user", "content": self.session.render_message(user, values)},
        ]

    def request_completion(self, messages: Sequence[Message], **fields: Any) -> Completion:
        """Return the completion for `messages`, unvalidated.

        `fields`, such as `tools` or `stop`, are added to the request. Raise `ToolsRejectedError` if the server rejects
        `tools`.
        """
        endpoint = self.session.models.endpoint(self.role)
        request = endpoint.model_dump(include={"model", "temperature", "max_tokens"})
        request |= {"messages": list(messages), **fields, **endpoint.extra}
        request = {name: value for name, value in request.items() if value is not None}
        completion = self.session.complete(self.role, request, refresh=self.refresh)
        if completion.tools_rejected:
            raise ToolsRejectedError(str(endpoint.model), completion.reason)
        return completion

    def call_with_refresh[T](self, operation: Callable[[LM], T], error_type: type[LMError] = InvalidResponseError) -> T:
        """Return `operation(self)`. If cached completions made it raise `error_type`, repeat it without the cache.

        Invalid completions stay in the cache, because a repair that succeeded cannot be replayed without them.
        """
        try:
            return operation(self)
        except error_type:
            if self.refresh or not self.session.can_refresh(self.role):
                raise
        return operation(replace(self, refresh=True))

    def request_structured[M: BaseModel](
        self,
        messages: Sequence[Message],
        response_type: type[M],
        *,
        schema: dict[str, Any] | None = None,
        validate: Callable[[M], object] | None = None,
    ) -> M:
        """Request a JSON response to `messages`, and return it as a `response_type`.

        `schema` replaces the type's own schema in the request. `validate` raises ValueError to request a repair. The
        name of `response_type` and the text of that error are sent to the model, so cache keys depend on them. Raise
        `InvalidResponseError` on a refusal, or after `MAX_REPAIRS` failed repairs.
        """
        schema = schema or response_type.model_json_schema()
        return self.call_with_refresh(
            lambda lm: lm._request_with_repairs(list(messages), response_type, schema, validate)
        )

    def _request_with_repairs[M: BaseModel](
        self,
        messages: list[Message],
        response_type: type[M],
        schema: dict[str, Any],
        validate: Callable[[M], object] | None,
    ) -> M:
        for _ in range(1 + MAX_REPAIRS):
            response_format = {"type": "json_schema", "json_schema": {"name": response_type.__name__, "schema": schema}}
            completion = self.request_completion(messages, response_format=response_format)
            if completion.refusal or completion.filtered:
                reason = completion.refusal or f"{completion.describe_filter()} stopped it"
                raise InvalidResponseError(f"the {self.role} model refused: {reason}")
            try:
                parsed = _parse_response(completion, response_type)
            except ValueError as error:
                problem = TRUNCATION_FEEDBACK if completion.truncated else str(error)
            else:
                try:
                    if validate:
                        validate(parsed)
                    return parsed
                except ValueError as error:
                    problem = str(error)
            if completion.truncated:
                schema = _limit_string_lengths(schema)
            messages += self.build_repair_messages(completion, problem)
        raise self.build_exhausted_error(problem)

    def build_repair_messages(self, completion: Completion, problem: str) -> list[Message]:
        """Return the messages that echo the invalid `completion` and ask the model to fix `problem`."""
        echoed_text = completion.text[: MAX_BRIEF_LENGTH if completion.truncated else MAX_ECHOED_LENGTH]
        return [
            {"role": "assistant", "content": echoed_text or "(no answer)"},
            {"role": "user", "content": self.render_prompt("lm/repair.md", problem=problem)},
        ]

    def build_exhausted_error(self, problem: str) -> InvalidResponseError:
        """Return the error for a response that still has `problem` after `MAX_REPAIRS` repairs."""
        problem = "it was cut off at the token limit; raise --max-tokens" if problem == TRUNCATION_FEEDBACK else problem
        return InvalidResponseError(
            f"the {self.role} model gave no usable answer in {1 + MAX_REPAIRS} tries: {problem}"
        )


def _parse_response[M: BaseModel](completion: Completion, response_type: type[M]) -> M:
    """Return the one `response_type` in the text of `completion`, or raise ValueError with feedback."""
    text = completion.text
    leading_object = parse_leading_object(text)
    # Truncated text may be reasoning that never reached its closing tag, and an object in it only a draft.
    if completion.truncated and (leading_object is None or leading_object[1]):
        raise ValueError(TRUNCATION_FEEDBACK)
    candidates = []
    problem = "it holds no valid JSON object" if text else "it was empty"
    for data in extract_objects(text):
        try:
            candidates.append(response_type.model_validate(data))
        except ValidationError as error:
            problem = describe_first_error(error, data)[1]
    if any(other != candidates[0] for other in candidates):
        raise ValueError("it holds several answers")
    if not candidates:
        raise ValueError(problem)
    return candidates[0]


def _limit_string_lengths(schema: dict[str, Any]) -> dict[str, Any]:
    """Return `schema` with a `maxLength` on its top-level free-text fields.

    Nested fields hold data, which must not be truncated.
    """
    properties = {
        name: spec | {"maxLength": MAX_BRIEF_LENGTH} if spec.get("type") == "string" and "enum" not in spec else spec
        for name, spec in schema.get("properties", {}).items()
    }
    return schema | {"properties": properties}


def _compute_cost(usage: Usage, prices: Prices | None) -> float | None:
    """Return the cost of `usage` in dollars, or None if there are no `prices`."""
    if prices is None:
        return None
    cached_price = prices.input if prices.cached_input is None else prices.cached_input
    uncached_tokens = usage.input_tokens - usage.cached_tokens
    return (
        uncached_tokens * prices.input + usage.cached_tokens * cached_price + usage.output_tokens * prices.output
    ) / 1e6
