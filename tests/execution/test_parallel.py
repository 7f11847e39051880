import itertools
import threading
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import pytest

from sim2real.execution.parallel import MAX_BUFFERED_BYTES, MAX_BUFFERED_RESULTS, parallel_map


def test_yields_in_order_but_reports_each_as_it_finishes():
    released, done = threading.Event(), []

    def double_number(number):
        assert number or released.wait(10)
        return number * 2

    def on_done(number, value):
        done.append((number, value))
        if number == 2:
            released.set()

    assert list(parallel_map(double_number, range(3), 2, on_done=on_done)) == [0, 2, 4]
    assert done == [(1, 2), (2, 4), (0, 0)]


def test_runs_exactly_jobs_at_once():
    barrier = threading.Barrier(3, timeout=10)
    read, done, in_flight = [], [], []

    def iter_items():
        for number in range(9):
            read.append(number)
            in_flight.append(len(read) - len(done))
            yield number

    list(parallel_map(lambda _: barrier.wait(), iter_items(), 3, on_done=lambda number, _: done.append(number)))
    assert max(in_flight) == 3


def test_lookahead_is_bounded():
    numbers = itertools.count()
    assert next(parallel_map(str, numbers, 2)) == "0"
    assert next(numbers) <= MAX_BUFFERED_RESULTS + 3


def test_an_error_stops_new_work_and_keeps_what_finished():
    values = []
    with pytest.raises(ZeroDivisionError):
        values.extend(parallel_map(lambda number: 6 // number, [3, 2, 0, 1], 1))
    assert values == [2, 3]


def test_accepts_a_custom_executor():
    with ThreadPoolExecutor(2) as executor:
        assert list(parallel_map(str, range(5), 2, executor=executor)) == list("01234")


def test_buffered_bytes_are_bounded():
    class SynchronousExecutor(Executor):
        def submit(self, function, *arguments):
            (future := Future()).set_result(function(*arguments))
            return future

    started = []
    values = parallel_map(
        started.append, range(99), 1, executor=SynchronousExecutor(), size=lambda _: MAX_BUFFERED_BYTES // 4
    )
    assert max(len(started) - yielded_count for yielded_count, _ in enumerate(values)) == 4
    assert len(started) == 99
