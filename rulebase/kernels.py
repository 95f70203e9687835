"""Compiled loops. Importing this loads numba, so do it only where a kernel is about to run."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from rulebase.feedback import notice

Function = TypeVar("Function", bound=Callable[..., Any])

_PROVEN_NUMBA = (0, 68)
"""The release with which the tests run `_QuickCache`, which leans on numba's private names."""


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels free the GIL, so `Database.map` runs them in parallel.

    Python sees Ctrl-C only between calls: keep each one under a second or so.
    """
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    if numba.version_info.short == _PROVEN_NUMBA:
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Cached machine code needs only numba's runtime. Its own cache first loads the whole compiler: 0.3 s."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def warm_up() -> None:
    """Do what loading the first kernel would otherwise have to."""
    rtsys.initialize(cpu_target.target_context)


def _popcount(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount: Callable[[Any], int] = intrinsic(_popcount)
"""The number of bits set in a uint64. For use inside kernels only."""


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("rulebase."):
            self.said = True
            notice("Compiling the search for this machine. This happens once and takes some seconds.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
