"""Spreads a range of work over the cores. Kernels release the GIL, so plain threads will do."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from beliefnet.model.settings import memory_limit, thread_count

_Result = TypeVar("_Result")
_memory = threading.Condition()
_reserved = 0.0
# A job this small is not worth the lock.
UNRESERVED_MEMORY = 1 << 24


def in_chunks(task: Callable[[int, int], object], count: int, chunk: int) -> None:
    """Call `task(first, stop)` for consecutive chunks of `range(count)`. An error or Ctrl-C stops the rest."""
    firsts = iter(range(0, count, chunk))
    errors: list[BaseException] = []

    def work() -> None:
        try:
            while not errors and (first := next(firsts, None)) is not None:
                task(first, min(first + chunk, count))
        except BaseException as error:
            errors.append(error)

    others = [threading.Thread(target=work) for _ in range(min(thread_count(), -(-count // chunk)) - 1)]
    for thread in others:
        thread.start()
    work()
    for thread in others:
        thread.join()
    if errors:
        raise errors[0]


def in_background(job: Callable[[], _Result]) -> Callable[[], _Result]:
    """Start a job on another thread, and return the call that waits for its result.

    Ctrl-C ends that wait at once, though it cannot stop a kernel, which then finishes unheeded.
    """
    from concurrent.futures import Future

    outcome: Future[_Result] = Future()

    def work() -> None:
        try:
            outcome.set_result(job())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome.result


@contextmanager
def reserved_memory(size: float) -> Iterator[None]:
    """Wait until `size` bytes fit within the memory limit beside what other threads have reserved."""
    global _reserved
    with _memory:
        _memory.wait_for(lambda: not _reserved or _reserved + size <= memory_limit())
        _reserved += size
    try:
        yield
    finally:
        with _memory:
            _reserved -= size
            _memory.notify_all()
