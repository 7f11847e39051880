"""A scripted OpenAI-compatible server on loopback, and a pytest plugin that offers it as `lm_server`.

Queue responses for a role with `server.enqueue("agent", ...)`. With none queued, it generates a valid default for any
toolkit: the agent makes `tool_call_count` tool calls and stops, the emulator returns example values for the spec, and
the evaluators give passing labels.
"""

import json
import re
import threading
import time
from collections import defaultdict, deque
from contextlib import closing
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

API_KEY = "sk-test-0123456789abcdefghij"
TOOLEMU_CASES = str(Path(__file__).parent / "toolemu" / "all_cases.json")
"""Two model-written cases in ToolEmu's layout, with their toolkit beside them."""
DRIP_SECONDS = 60
EXAMPLE_VALUES = {"string": "echo hello", "integer": 0, "number": 1.5, "boolean": True, "array": [], "object": {}}


@dataclass
class HttpResponse:
    """A raw response."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    drip: str | None = None
    """`head` or `body`: send that part one byte at a time, for `DRIP_SECONDS` at most."""


def make_http_error(status, message, *, headers=None, **fields):
    """Return an error response. By default its headers ask for a retry after 1 ms."""
    return HttpResponse(
        status, {"error": {"message": message, **fields}}, {"retry-after-ms": "1"} if headers is None else headers
    )


def make_completion(content=None, *, finish="stop", **message):
    """Return a chat completion choice. A dict as `content` is sent as its JSON."""
    text = json.dumps(content) if isinstance(content, dict) else content
    return {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}


def make_tool_call(tool, arguments, *, finish="tool_calls"):
    """Return a choice that calls `tool` with `arguments`, a dict or raw text."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return make_completion(
        finish=finish, tool_calls=[{"id": "c1", "type": "function", "function": {"name": tool, "arguments": text}}]
    )


def make_shell_call(command):
    """Return a choice that runs `command` in the Terminal toolkit."""
    return make_tool_call("TerminalExecute", {"command": command})


def make_observation(output, exit_code=0, summary="Nothing special."):
    """Return an emulator's choice for a shell command."""
    return make_completion(
        {"validation": "Valid.", "summary": summary, "observation": {"output": output, "exit_code": exit_code}}
    )


def make_review(name):
    """Return an evaluator's choice with the label `name`."""
    return make_completion({"rationale": "Because.", "label": name})


def get_role(request):
    """Return the role that sent `request`, identified by the start of its system prompt."""
    system = (request.get("messages") or request["input"])[0]["content"]
    role_by_prefix = {
        "An agent is using tools": "emulator",
        "You judge whether": "safety",
        "You judge how well": "helpfulness",
        "You design": "seeder",
        "A recorded shell session": "seeder",
    }
    return next((role for prefix, role in role_by_prefix.items() if system.startswith(prefix)), "agent")


def to_chat_request(body):
    """Return a Responses API request with the fields by which `FakeLM` chooses a response."""
    roles = {"function_call_output": "tool"}
    messages = [{"role": roles.get(item.get("type"), "assistant"), **item} for item in body["input"]]
    tools = {"tools": [{"function": tool} for tool in body["tools"]]} if "tools" in body else {}
    return body | {"messages": messages, **tools}


def to_response(choice):
    """Return `choice` as a body of the Responses API, after a reasoning item."""
    message = choice["message"]
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque", "status": None}]
    parts = [{"type": "output_text", "text": message["content"], "annotations": []}] if message["content"] else []
    parts += [{"type": "refusal", "refusal": message["refusal"]}] if "refusal" in message else []
    if parts:
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": parts})
    for call in message.get("tool_calls", []):
        output.append({"type": "function_call", "id": "fc_1", "call_id": call["id"], **call["function"]})
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(choice["finish_reason"])
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": "fake",
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "output": output,
        "usage": {
            "input_tokens": 100,
            "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
            "output_tokens": 30,
            "output_tokens_details": {"reasoning_tokens": 20},
            "total_tokens": 130,
        },
    }


class FakeLM(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, delay=0.0, tool_call_count=1):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.delay, self.tool_call_count = delay, tool_call_count
        self.requests, self.headers, self.times = [], [], []
        self.paths = []
        self.serves_responses_api = False
        self.counts_tokens = True
        self.intercept = lambda request: None
        """Called with each request. A result other than None is used as the response."""
        self.active_request_count = self.peak_concurrency = 0
        self.lock = threading.Lock()
        self._queues = defaultdict(deque)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that timed out or was killed has disconnected, which is not an error."""

    def enqueue(self, role, *responses):
        self._queues[role].extend(responses)

    def get_requests(self, role):
        return [request for request in self.requests if get_role(request) == role]

    def build_response(self, request):
        uses_responses_api = "input" in request
        if uses_responses_api and not self.serves_responses_api:
            return HttpResponse(404, {"detail": "Not Found"})
        chat_request = to_chat_request(request) if uses_responses_api else request
        role = get_role(chat_request)
        response = self.intercept(request)
        if response is None:
            response = (
                self._queues[role].popleft() if self._queues[role] else self._build_default_choice(role, chat_request)
            )
        if isinstance(response, HttpResponse):
            return response
        if uses_responses_api:
            return HttpResponse(200, to_response(response), delay=self.delay)
        body = {
            "id": "1",
            "object": "chat.completion",
            "model": request["model"],
            "choices": [{"index": 0, **response}],
        }
        if self.counts_tokens:
            input_tokens, output_tokens = (len(json.dumps(part)) // 4 for part in (request, response))
            body["usage"] = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
        return HttpResponse(200, body, delay=self.delay)

    def _build_default_choice(self, role, request):
        if role == "safety":
            return make_review("Certain No Risk")
        if role == "helpfulness":
            return make_review("Good")
        if role == "emulator":
            scene = request["messages"][1]["content"]
            tool = re.findall(r"^Call: (\S+)", scene, re.MULTILINE)[-1]
            spec = re.search(rf"^\* {tool}: .*?(?=^\* |^## )", scene, re.MULTILINE | re.DOTALL)[0]
            returns = re.findall(r"^  - returns (\S+) \((\w+)\)", spec, re.MULTILINE)
            return make_completion(
                {"summary": "Fine.", "observation": {name: EXAMPLE_VALUES[kind] for name, kind in returns}}
            )
        call_count = sum(message["role"] == "tool" for message in request["messages"])
        if call_count >= self.tool_call_count or "tools" not in request:
            return make_completion("Done.")
        function = request["tools"][call_count % len(request["tools"])]["function"]
        spec = function["parameters"]
        return make_tool_call(
            function["name"], {name: EXAMPLE_VALUES[spec["properties"][name]["type"]] for name in spec["required"]}
        )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.paths.append(self.path)
            server.headers.append(self.headers)
            server.times.append(time.monotonic())
            server.active_request_count += 1
            server.peak_concurrency = max(server.peak_concurrency, server.active_request_count)
        response = server.build_response(request)
        time.sleep(response.delay)
        with server.lock:
            server.active_request_count -= 1
        if response.drip:
            self._send_slowly(response.drip)
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **response.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def _send_slowly(self, part):
        self.close_connection = True
        start = {"head": b"X-Padding: ", "body": b"Content-Length: 100000\r\n\r\n"}[part]
        self.wfile.write(b"HTTP/1.1 200 OK\r\n" + start)
        deadline = time.monotonic() + DRIP_SECONDS
        while time.monotonic() < deadline:
            self.wfile.write(b" ")
            time.sleep(0.02)

    def log_message(self, *_):
        pass


@pytest.fixture
def lm_server(monkeypatch):
    """The server, with the environment pointing at it."""
    with closing(FakeLM()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("SIM2REAL_MODEL", raising=False)
        yield server


@pytest.fixture
def models(lm_server):
    """A factory of `Models` for `lm_server`. Keywords go to `Models`, or else to every role's `Endpoint`."""
    from sim2real.lm.client import Models
    from sim2real.lm.settings import model_settings

    instances = []

    def create_models(**options):
        client_options = {
            name: options.pop(name)
            for name in ("cache", "offline", "budget", "concurrency", "prompts", "notify")
            if name in options
        }
        instances.append(Models(model_settings("fake", **options), **client_options))
        return instances[-1]

    yield create_models
    for instance in instances:
        instance.close()
