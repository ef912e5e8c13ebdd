"""The rounding error of a long sum that is added up term by term, as a C loop does.

Terms that are nearly equal all round one way, even where the sum later cancels. No formula tells
that from the sizes alone, so such a sum is carried out.
"""

from typing import Any

import numpy as np

from boardless.data.tolerance import Precision
from boardless.values import Array

PRODUCTS = ("dot", "matmul", "inner", "vdot")
FEWEST_TERMS = 256  # a shorter sum cannot drift further than its roundings wander
MOST_PRODUCTS = 1 << 22  # in one call, to bound the time and the memory


def error_of_sum(terms: Array, axis: Any, precision: Precision) -> Array | None:
    """For each sum, flattened. None where it is not worked out."""
    if terms.size < FEWEST_TERMS:
        return None
    summed = sorted(np.ravel(range(terms.ndim) if axis is None else axis) % terms.ndim)
    kept = terms.ndim - len(summed)
    moved = np.moveaxis(terms, summed, range(kept, terms.ndim))
    rows = moved.reshape(*moved.shape[:kept], -1).astype(precision)
    return np.ravel(abs(rows.cumsum(axis=-1)[..., -1] - rows.sum(axis=-1, dtype=np.float64)))


def error_of_product(name: str, left: Array, right: Array, precision: Precision) -> Array | None:
    """The same for each element of what NumPy's function `name` gives."""
    if name == "vdot":
        left, right = left.ravel(), right.ravel()
    if name not in PRODUCTS or not (left.ndim and right.ndim in (1, 2)):
        return None
    columns = np.atleast_2d(right if name == "inner" else right.T)
    if left.shape[-1] < FEWEST_TERMS or left.size * len(columns) > MOST_PRODUCTS:
        return None
    terms = left.astype(precision)[..., None, :] * columns.astype(precision)
    return error_of_sum(terms, -1, precision)
