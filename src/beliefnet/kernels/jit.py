"""The `@kernel` decorator: Numba compilation, put off until a kernel is first needed."""

import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar

import numpy as np

# An unsigned index spares the test for a negative one, which would keep a loop from being vectorised.
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
# Passing a bare literal makes Numba compile the callee once more, for that value.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]

_P = ParamSpec("_P")
_R = TypeVar("_R")

# Reordering sums and fusing multiply-adds keep zeros, infinities and NaN intact.
_SAFE_FAST_MATH = {"contract", "reassoc", "nsz"}
_interpreting = ContextVar("interpreting", default=False)
_declaring = threading.RLock()


class Kernel(Generic[_P, _R]):
    """A function that runs compiled and without the GIL. Kernels may call one another."""

    options: ClassVar[dict[str, bool]] = {"no_cfunc_wrapper": True}

    def __init__(self, function: Callable[_P, _R]) -> None:
        update_wrapper(self, function)
        self.function: Any = function
        self._dispatcher: Callable[_P, _R] | None = None

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        run: Callable[_P, _R] = self.function if _interpreting.get() else self._dispatcher or self.compiled
        return run(*args, **kwargs)

    @property
    def compiled(self) -> Callable[_P, _R]:
        """Numba's own dispatcher, for callers to whom a tenth of a microsecond matters."""
        with _declaring:
            if self._dispatcher is None:
                import numba

                _announce_compiling()
                # Numba's disk cache watches only the file that defines a function, not those of its callees.
                self.function.__qualname__ += f"_{self._stamp():08x}"
                self._dispatcher = numba.njit(
                    self.function,
                    cache=True,
                    nogil=True,
                    error_model="numpy",
                    fastmath=_SAFE_FAST_MATH,
                    **self.options,
                )
            return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        import numba

        return numba.typeof(self.compiled)

    def _stamp(self) -> int:
        """A checksum that changes with the source of this kernel or of any that it calls."""
        stamp = zlib.crc32(Path(self.function.__code__.co_filename).read_bytes())
        for name in self.function.__code__.co_names:
            callee = self.function.__globals__.get(name)
            if isinstance(callee, Kernel) and callee is not self:
                stamp = zlib.crc32(callee._stamp().to_bytes(4), stamp)
        return stamp


class LeanKernel(Kernel[_P, _R]):
    """Counts no references to arrays, which makes it quicker to compile and call. It cannot allocate one."""

    options: ClassVar[dict[str, bool]] = Kernel.options | {"_nrt": False}


class InnerKernel(LeanKernel[_P, _R]):
    """A lean kernel that only other kernels call, so that no entry for Python is compiled."""

    options: ClassVar[dict[str, bool]] = LeanKernel.options | {"no_cpython_wrapper": True}

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        return self.function(*args, **kwargs)  # type: ignore[no-any-return]


class InlinedKernel(InnerKernel[_P, _R]):
    """An inner kernel so short that a call would cost more than its work."""

    options: ClassVar[dict[str, bool]] = InnerKernel.options | {"forceinline": True}


class AllocatingKernel(InnerKernel[_P, _R]):
    """An inner kernel that makes arrays."""

    options: ClassVar[dict[str, bool]] = InnerKernel.options | {"_nrt": True}


class VectorOperation(InnerKernel[_P, _R]):
    """Compiles to the machine instructions that its namesake in `lanes` spells out."""

    @property
    def compiled(self) -> Callable[_P, _R]:
        """The intrinsic."""
        from beliefnet.kernels import lanes

        return getattr(lanes, self.function.__name__)  # type: ignore[no-any-return]

    @property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target

        intrinsic = self.compiled
        cpu_target.typing_context.refresh()
        cpu_target.target_context.refresh()
        return cpu_target.typing_context.resolve_value_type(intrinsic)

    def _stamp(self) -> int:
        return zlib.crc32(Path(__file__).with_name("lanes.py").read_bytes(), super()._stamp())


kernel, lean_kernel, inner_kernel = Kernel, LeanKernel, InnerKernel
inlined_kernel, allocating_kernel, vector_operation = InlinedKernel, AllocatingKernel, VectorOperation


@cache
def _announce_compiling() -> None:
    """Arrange that a person at a terminal is told, once, why a first answer is slow."""
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        pending = True

        def on_start(self, started: Any) -> None:
            ours = started.data["dispatcher"].py_func.__module__.startswith("beliefnet.")
            if self.pending and ours and sys.stderr and sys.stderr.isatty():
                print(
                    "beliefnet is compiling kernels for this machine, which it does only once.",
                    file=sys.stderr,
                )
                self.pending = False

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Notice())


@contextmanager
def interpreted(enabled: bool = True) -> Iterator[None]:
    """Run kernels as plain Python within the block. A tiny job then ends before Numba could have loaded."""
    token = _interpreting.set(enabled)
    try:
        yield
    finally:
        _interpreting.reset(token)
