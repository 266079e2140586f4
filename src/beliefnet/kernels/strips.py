"""Arithmetic on a strip of up to `LANES` neighbouring cells, which compiled kernels keep in vector registers.

Each function says in NumPy what its namesake in `lanes` does, so that uncompiled kernels can call it too.
"""

import numpy as np

from beliefnet.kernels.jit import vector_operation
from beliefnet.model.arrays import Floats

LANES = 16


@vector_operation
def zero_strip() -> Floats:
    """Zero in every lane."""
    return np.zeros(LANES)


@vector_operation
def load_strip(cells: Floats, first: int, count: int) -> Floats:
    """Up to `count` cells from `first`, with zeros in any lanes left over."""
    strip, count = np.zeros(LANES), min(count, LANES)
    strip[:count] = cells[first : first + count]
    return strip


@vector_operation
def store_strip(cells: Floats, first: int, strip: Floats) -> None:
    """Write all the lanes to the cells from `first`."""
    cells[first : first + LANES] = strip


@vector_operation
def multiply_add(a: Floats | float, b: Floats, total: Floats) -> Floats:
    """a × b + total, lane by lane."""
    return a * b + total


@vector_operation
def strip_sum(strip: Floats) -> float:
    """The sum of the lanes."""
    return float(strip.sum())
