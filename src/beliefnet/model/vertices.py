"""Lists the vertices of a row's set, where they are few enough."""

import numpy as np

from beliefnet.model.arrays import Floats, Ints
from beliefnet.model.polytope import vertices_within
from beliefnet.model.row_sets import BOX, CORNER, LINEAR, LISTED, RowSets

_ROUNDING = float(np.finfo(np.float64).eps)


def row_vertices(sets: RowSets, row: int, most: int) -> Floats | None:
    """Members among which are all the vertices; None if there are more than `most`."""
    points = np.zeros((1, sets.centre.shape[1]))
    for kind, lines in sets.pieces_of(row):
        corners = piece_vertices(kind, lines, most)
        if corners is None:
            return None
        points = _distinct((points[:, None] + corners).reshape(-1, points.shape[1]))
        if len(points) > most:
            return None
    return points


def piece_vertices(kind: int, lines: Floats, most: int) -> Floats | None:
    """As `row_vertices`, for one piece."""
    if kind == LISTED:
        return lines if len(lines) <= most else None
    if kind == LINEAR:
        return vertices_within(lines[1:], most)
    base, room = lines[0], lines[1] if kind in (CORNER, BOX) else lines[1] - lines[0]
    free = np.flatnonzero(room)
    if kind == CORNER:
        return None if len(free) > most else base + np.diag(room)[free] if len(free) else base[None]
    if 2 ** len(free) > 4 * most:
        return None
    raised = np.zeros((2 ** len(free), len(base)))
    raised[:, free] = np.arange(len(raised))[:, None] >> np.arange(len(free)) & 1
    added = raised * room
    if kind == BOX:
        # All states but one are at an end of their range.
        negligible, left = lines[2, 0] * len(base) * _ROUNDING, lines[2, 0] - added.sum(axis=1)
        left[np.abs(left) <= negligible] = 0
        corner, state = np.nonzero((raised == 0) & (left[:, None] > 0) & (left[:, None] < room - negligible))
        topped = added[corner]
        topped[np.arange(len(corner)), state] = left[corner]
        points = base + np.concatenate([added[left == 0], topped])
    else:
        points = (base + added)[(base + added).any(axis=1)]
        points /= points.sum(axis=1, keepdims=True)
    points = _distinct(points)
    return points if len(points) <= most else None


def _distinct(points: Floats) -> Floats:
    # Single precision would merge too much, and the last few bits are rounding.
    keys = (np.ascontiguousarray(points + 0.0).view(np.int64) + 8) >> 4
    firsts: Ints = np.unique(keys, axis=0, return_index=True)[1]
    return points[np.sort(firsts)]
