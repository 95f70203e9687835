"""Loops that are compiled only when they have enough to do. Loading numba takes as long as many a whole search."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from threading import Thread
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

FEW_STEPS = 30_000
"""Python takes these in a fraction of the time that numba takes to load."""


def sized(loop: Function, steps: int) -> Function:
    """The loop itself if it will take few steps, else its kernel. It may call no other loop."""
    return loop if steps <= FEW_STEPS else cast(Function, _compiled(loop))


def load_numba_meanwhile() -> None:
    """While DuckDB reads the data, Python has nothing else to do."""
    Thread(target=lambda: import_module("rulebase.kernels").warm_up()).start()


@cache
def _compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    from rulebase.kernels import kernel

    return kernel(loop)
