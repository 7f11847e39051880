"""Downloads and uploads: `curl` and `wget`."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import quote, urlsplit

from sim2real.replay.commands import scores
from sim2real.replay.commands.base import Command, ComparisonMode, Outcome
from sim2real.replay.model import tables
from sim2real.replay.model.blob import Blob
from sim2real.replay.model.facts import CallbackFact, Fact, Row
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.values import Interval
from sim2real.replay.model.view import View
from sim2real.replay.model.written_blob import WrittenBlob
from sim2real.replay.resources.web import Endpoint, Web
from sim2real.replay.shell.error_messages import CommandError
from sim2real.replay.shell.lazy_regex import lazy_pattern
from sim2real.replay.shell.options import Options
from sim2real.replay.shell.words import UNKNOWN_MARKER

PROGRESS_METER = lazy_pattern(
    r"\s*% Total\s+% Received|\s+Dload\s+Upload|\s*\d+\s+\S+\s+\d+\s+\S+\s+\d+\s+\S+\s.*(--:--|\d:\d\d):|#+.*%$"
)
STATUS = lazy_pattern(r"^(?:< )?HTTP/[\d.]+ ([2-5]\d\d)|(?:awaiting response\.\.\.|ERROR|returned error:) ([2-5]\d\d)")
HEADER = lazy_pattern(r"([A-Za-z][\w-]*): (.*)")
URL = lazy_pattern(r"(https?://)?[\w.-]+(:\d{1,5})?([/?]\S*)?")
PROGRESS = lazy_pattern(r"--\d{4}|Resolving|Connecting|HTTP request|Length:|Saving to|.*saved \[|.*\d%")
SERVER_GENERATED_HEADERS = ("content-length", "date", "connection", "transfer-encoding")
OPTIONS_WITH_VALUES = {
    "curl": "o X H u A e m w x b c output request header user max-time connect-timeout retry write-out",
    "wget": "O P o t U output-document directory-prefix header user method",
}
REQUEST_BODY_OPTIONS = "d F T data data-binary data-raw data-urlencode form json upload-file post-data post-file"


class Fetch(Command):
    names = "curl wget"
    family = "network"
    error_pattern = r"\d{4}-\d\d-\d\d \S+ ERROR"
    progress_pattern = r"--\d{4}|Resolving |Connecting to |HTTP request sent|Length: |Location: |Reusing |.*\d% ?[\[\d]"
    prints_free_text = True
    lists_all_rows = False

    def parse_options(self) -> None:
        options = self.options = Options(
            self.call.words[1:], f"{OPTIONS_WITH_VALUES[self.name]} {REQUEST_BODY_OPTIONS}"
        )
        urls = [word for word in options.operands if URL.fullmatch(word) and UNKNOWN_MARKER not in word]
        # The value of an option that is not modeled, as in `--cacert ca.pem`, also looks like a host.
        urls.sort(key=lambda url: "://" not in url)
        self.url = next((url if "://" in url else f"http://{url}" for url in urls), None)
        if self.url and self.url.endswith("/") and (upload := options.get_value("T upload-file")):
            self.url += quote(posixpath.basename(upload))
        if options.has_any("T upload-file"):
            default_method = "PUT"
        elif options.has_any(REQUEST_BODY_OPTIONS):
            default_method = "POST"
        else:
            default_method = "GET"
        self.method = (options.get_value("X request method") or default_method).upper()
        self.output_path = self._parse_output_path()
        self.prints_headers = self.name == "curl" and options.has_any("I i head include")
        self.write_out_format = options.get_value("w write-out") if self.name == "curl" else None
        self.may_write = self.method != "GET" or self.output_path not in (None, "/dev/null")
        self.is_silent = bool(self.output_path) and options.has_any("s q silent quiet") and not self.write_out_format
        if self.prints_headers:
            self.comparison_mode = ComparisonMode.ROWS
        elif self.output_path and not self.write_out_format:
            self.comparison_mode = ComparisonMode.PROGRESS
        else:
            self.comparison_mode = ComparisonMode.TEXT

    def _parse_output_path(self) -> str | None:
        """Return the file that the response is saved to, or None if it goes to standard output."""
        options, name = self.options, posixpath.basename(urlsplit(self.url or "").path) or "index.html"
        if self.name == "curl":
            path = options.get_value("o output") or (name if options.has_any("O remote-name") else None)
        else:
            path = options.get_value("O output-document") or posixpath.join(
                options.get_value("P directory-prefix") or "", name
            )
        return None if path == "-" else path

    def is_noise(self, line: str) -> bool:
        return bool(PROGRESS_METER.match(line)) or (
            self.options.has_any("v") and line.startswith(("* ", "> ", "< ", "{ [", "} ["))
        )

    def score_line(self, line: str) -> float:
        if self.output_path and PROGRESS.match(line):
            return scores.VERY_LIKELY
        return scores.SUGGESTIVE if line.startswith(("{", "<", "[", "HTTP/")) else scores.POSSIBLE

    def _get_response(self, state: MachineState) -> Endpoint:
        """Return the model of the response to this request."""
        return state.get_resource(Web).get_endpoint(self.method, self.url or "")

    def parse_output(self, view: View) -> list[Fact]:
        body, headers = list(view.lines), {}
        statuses = [
            int(status_match[1] or status_match[2])
            for status_match in map(STATUS.search, body)
            if status_match and (self.output_path or self.prints_headers)
        ]
        while self.prints_headers and body and (line := body.pop(0).strip()):
            if (match := HEADER.fullmatch(line)) and match[1].lower() not in SERVER_GENERATED_HEADERS:
                headers[match[1]] = match[2]
        if "http_code" in (self.write_out_format or "") and body and (code := re.search(r"([2-5]\d\d)\D*$", body[-1])):
            statuses.append(int(code[1]))
            body[-1:] = filter(None, [body[-1][: code.start()]])
        response_fact = CallbackFact(
            partial(self._record_response, replace(view, lines=tuple(body)), statuses[-1:], headers)
        )
        return (
            [response_fact, *(Row(tables.HTTP_STATUSES, str(status)) for status in statuses[-1:])] if self.url else []
        )

    def _record_response(self, view: View, statuses: list[int], headers: dict[str, str], state: MachineState) -> None:
        """Record the response's body `view`, its `headers` and its status, if `statuses` has one."""
        resource = self._get_response(state)
        resource.status = statuses[0] if statuses else resource.status
        resource.headers.update(headers)
        if self.output_path:
            if length := re.search(r"(?m)^Length: (\d{1,13})", "\n".join(view.lines)):
                resource.blob.assume_attribute("size", Interval.from_value(int(length[1])))
        elif not self.options.has_any("I head"):
            # A server may respond differently each time, so two responses never conflict.
            with state.context.record_as_assumed(bool(resource.blob.observations)):
                resource.blob.observe_view(view)

    def apply_error(self, state: MachineState, error: CommandError) -> None:
        if self.url and (match := STATUS.search(error.line)):
            self._get_response(state).status = int(match[1] or match[2])
        elif self.url and error.kind == "network":
            self._get_response(state).is_reachable = False
        else:
            super().apply_error(state, error)

    def build_output_blob(self, state: MachineState) -> Blob:
        return self._get_response(state).blob if self.url else super().build_output_blob(state)

    def predict_output(self, state: MachineState) -> list[str] | None:
        return (
            self._get_response(state).blob.get_lines()
            if self.url and not self.output_path and not self.prints_headers
            else None
        )

    def _iter_upload_paths(self) -> Iterator[str]:
        """Yield the path of each file that the request sends."""
        for name, value in self.options.parsed:
            if name in ("T", "upload-file", "post-file"):
                yield value
            elif (
                name in REQUEST_BODY_OPTIONS.split()
                and (match := re.match(r"(?:[\w\[\]-]+=)?@([^;]+)", value))
                and match[1] != "-"
            ):
                yield match[1]

    def apply_effects(self, state: MachineState, outcome: Outcome) -> None:
        writes_other_file = self.name == "curl" and self.options.get_value("D c dump-header cookie-jar") not in (
            None,
            "-",
        )
        if writes_other_file or not self.url:
            state.invalidate_state()
        if not self.url:
            return
        resource, empty_blob = self._get_response(state), WrittenBlob(state.context, self.url, [])
        if outcome.has_succeeded:
            for path in self._iter_upload_paths():
                node = state.tree.record_exists(self.resolve_path(path), follow=True)
                node.assume_attribute("kind", "file")
                node.blob.is_read_whole = True
                state.tree.record_access(node, self.call.user, "r")
            state.context.record_claim("request_sent", urlsplit(self.url).hostname or "", is_required=self.may_write)
        elif not outcome.errors and resource.status < 400:
            # It failed with no message, so only the exit code shows the cause.
            resource.status, resource.is_reachable = 404, outcome.exit_code in (None, 8, 22)
        # wget empties the file that -O names before it sends the request.
        if self.output_path and (
            outcome.has_succeeded or (self.name == "wget" and self.options.has_any("O output-document"))
        ):
            resource.blob.is_read_whole = True
            target = state.tree.get_node(self.resolve_path(self.output_path), follow=True)
            if self.name == "wget" and target.is_present and not self.options.has_any("O output-document"):
                # Depending on its options, wget keeps the file and saves the download as `NAME.1`, or replaces it.
                (target.parent or target).invalidation_index = state.context.next_event_index()
            else:
                self.get_writer(state).write_content(target, resource.blob if outcome.has_succeeded else empty_blob)
