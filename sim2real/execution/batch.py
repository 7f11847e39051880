"""The resumable batch loop that `replay`, `check`, `run`, `evaluate` and `fidelity` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

from sim2real.execution.parallel import parallel_map
from sim2real.storage.output_directory import OutputDirectory
from sim2real.storage.result_document import Document


class _Completion[Result](NamedTuple):
    result: Result
    is_reused: bool


class ResumableBatch[Item, Result](ABC):
    """Processes items in parallel, saves each result as it arrives, and reuses the results of an earlier run.

    `load_result` and `process_item` are called in job threads, and the other methods in the thread that calls `run`.
    """

    jobs: int
    resumed_count: int = 0
    """How many of the results yielded so far were loaded from the output directory."""

    def run(self, advance: Callable[[], object] = lambda: None) -> Generator[Result]:
        """Yield the result of each item, in order, and call `advance` whenever one finishes.

        If a job raises, the finished results are saved and yielded first. Close the generator if you stop early.
        """
        with ExitStack() as stack:
            directory = self.open_directory(stack)
            items = self.prepare_items(stack, directory)

            def record_completion(item: Item, completion: _Completion[Result]) -> None:
                if directory and not completion.is_reused:
                    self.save_result(directory, item, completion.result)
                advance()

            completions = parallel_map(
                partial(self._load_or_process, directory),
                items,
                self.jobs,
                on_done=record_completion,
                size=lambda completion: self.estimate_size(completion.result),
            )
            for result, is_reused in stack.enter_context(closing(completions)):
                self.add_to_summary(result)
                self.resumed_count += is_reused
                yield result
            if directory:
                directory.write_summary(self.serialize_summary())

    @abstractmethod
    def open_directory(self, stack: ExitStack) -> OutputDirectory | None:
        """Open the output directory on `stack`. Return None if results are not saved."""

    @abstractmethod
    def prepare_items(self, stack: ExitStack, directory: OutputDirectory | None) -> Iterable[Item]:
        """Return all items, after opening on `stack` the resources that the unfinished ones need."""

    def load_result(self, directory: OutputDirectory, item: Item) -> Result | None:
        """Return the saved result of `item`, or None if `item` must be processed."""
        return None

    @abstractmethod
    def process_item(self, item: Item) -> Result:
        """Compute the result of `item`. An exception stops the whole batch."""

    @abstractmethod
    def save_result(self, directory: OutputDirectory, item: Item, result: Result) -> None:
        """Append the `result` that `process_item` returned to `directory`."""

    def estimate_size(self, result: Result) -> int:
        """Return the approximate size of `result` in bytes, which limits how many results are buffered."""
        return 0

    @abstractmethod
    def add_to_summary(self, result: Result) -> None:
        """Count `result` in the summary."""

    @abstractmethod
    def serialize_summary(self) -> Document:
        """Return the summary of the results so far, as JSON data."""

    def _load_or_process(self, directory: OutputDirectory | None, item: Item) -> _Completion[Result]:
        if directory and (saved := self.load_result(directory, item)) is not None:
            return _Completion(saved, is_reused=True)
        return _Completion(self.process_item(item), is_reused=False)
