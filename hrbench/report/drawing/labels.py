"""Gives every point of a chart a label that covers no point and no other label."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hrbench.report.drawing.chart import Chart
from hrbench.report.drawing.rendering import width_of
from hrbench.report.drawing.shapes import GREY, Line, Marker, Spot, Text, tint

SIZE = 7
HEIGHT = 9.0
NEAR = 4.5
"""The distance from a point to a label that needs no leader line."""
RINGS, DIRECTIONS = 22, 24
ROUNDS = 3
"""The rounds of placement. In later ones each label chooses again, knowing where the others are."""
TRIED = 200
APART = np.array([-2, -2, 2, 2])
"""The margin around a label, so that two are not read as one stack."""

Array = NDArray[Any]
Label = tuple[Marker, str]


@dataclass(frozen=True)
class _Options:
    """The places where a label can go, the best first. Boxes and lines are rows of x, y, x, y."""

    boxes: Array
    leaders: Array
    cost: Array
    plain: Array
    """For each place, whether the label's point is clear without a leader line."""

    def among(self, boxes: Array, leaders: Array, places: Array) -> Array:
        """The cost of some places, given where the other labels are."""
        own = self.leaders[places]
        cut = _cuts(own, boxes).sum(axis=1) + _cuts(leaders, self.boxes[places]).sum(axis=0)
        return np.asarray(self.cost[places] + 120 * cut + 40 * _cross(own, leaders).sum(axis=1))


def place_labels(chart: Chart, labelled: Sequence[Label], lines: Iterable[Line] = ()) -> bool:
    """Adds the labels, off the `lines` if possible. Returns False and adds none if they do not fit."""
    stacks = _stacks(labelled)
    points = np.array([stack[0][0].spot for stack in stacks])
    dots = np.array(
        [_around(each.spot, each.radius + 0.8) for each in chart.shapes if isinstance(each, Marker)]
    )
    curves = _along(pair for line in lines for pair in itertools.pairwise(line.spots))
    options = [
        _options(stack, np.delete(points, index, axis=0), dots, curves, chart)
        for index, stack in enumerate(stacks)
    ]
    # The most crowded points have the fewest good places, so they choose first.
    crowding = np.exp(-np.linalg.norm(points[:, None] - points, axis=2) / 15).sum(axis=1)
    boxes, leaders = np.full((2, len(stacks), 4), np.nan)
    chosen = {}
    for index in np.tile(np.argsort(-crowding.round(6), kind="stable"), ROUNDS):
        own = options[index]
        boxes[index] = leaders[index] = np.nan
        free = np.flatnonzero(~_overlap(own.boxes, boxes + APART).any(axis=1))[:TRIED]
        if not len(free):
            return False
        # Others only add to a place's cost, so most places cannot beat the first that is free.
        free = free[own.cost[free] <= own.among(boxes, leaders, free[:1])]
        chosen[index] = best = free[own.among(boxes, leaders, free).argmin()]
        boxes[index], leaders[index] = own.boxes[best], own.leaders[best]
    for index, stack in enumerate(stacks):
        if not options[index].plain[chosen[index]]:
            colour = tint(stack[0][0].colour, 0.8) if len(stack) == 1 else GREY
            chart.shapes.append(Line(leaders[index].reshape(2, 2).tolist(), colour, 0.45))
        left, top, right, _ = boxes[index]
        # The lines of a stack are flush on the side of their point.
        x, anchor = (right - 1, 1) if right < points[index][0] + 1 else (left + 1, 0)
        for row, (marker, text) in enumerate(stack, 1):
            spot = (x, top + row * HEIGHT - 2)
            chart.shapes.append(Text(spot, text, SIZE, marker.colour, anchor))
    return True


def _stacks(labelled: Sequence[Label]) -> list[list[Label]]:
    """Points that the eye cannot tell apart share a place, with a line of text each."""
    stacks: list[list[Label]] = []
    for label in labelled:
        if same := [each for each in stacks if math.dist(each[0][0].spot, label[0].spot) < 1]:
            same[0].append(label)
        else:
            stacks.append([label])
    return stacks


def _options(stack: Sequence[Label], others: Array, dots: Array, curves: Array, chart: Chart) -> _Options:
    """The candidate places for a label, in rings around its point."""
    left, top, right, bottom = chart.box
    point = np.array(stack[0][0].spot)
    half = np.array([max(width_of(text, SIZE) for _, text in stack) + 2, HEIGHT * len(stack)]) / 2
    rings = np.geomspace(NEAR, 0.6 * (right - left), RINGS).repeat(DIRECTIONS)
    angles = np.resize(np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS, len(rings))
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    ends = point + rings[:, None] * ways
    boxes = _around(ends + half * np.clip(ways * [3, 1.5], -1, 1), half)
    leaders = np.hstack([np.broadcast_to(point, ends.shape), ends])
    inside = (boxes[:, :2] >= [left + 1, top]).all(axis=1) & (boxes[:, 2:] <= [right, bottom]).all(axis=1)
    # A label that lies beside another point could be taken for that point's.
    rivals = _overlap(boxes, _around(others, NEAR + 2.5)).sum(axis=1)
    cost = np.round(
        rings
        + 2 * abs(ways[:, 1])
        + (ways[:, 0] < 0)
        + 25 * np.minimum(rivals, 2)
        + 30 * _cuts(leaders, _around(others[np.linalg.norm(others - point, axis=1) > 4], 3)).sum(axis=1)
        + 40 * _overlap(boxes, _around(curves, 0)).any(axis=1),
        4,
    )
    usable = np.flatnonzero(inside & ~_overlap(boxes, dots).any(axis=1))
    order = usable[np.argsort(cost[usable], kind="stable")]
    plain = (rings < NEAR + 1.5) & (rivals == 0)
    return _Options(boxes[order], leaders[order], cost[order], plain[order])


def _around(centres: Array | Spot, reach: Array | float) -> Array:
    return np.concatenate([np.subtract(centres, reach), np.add(centres, reach)], axis=-1)


def _overlap(boxes: Array, others: Array) -> Array:
    one, other = boxes.T[:, :, None], others.T[:, None]
    return np.asarray((one[0] < other[2]) & (one[2] > other[0]) & (one[1] < other[3]) & (one[3] > other[1]))


def _cross(segments: Array, others: Array) -> Array:
    def straddle(one: Array, other: Array) -> Array:
        x, y, to_x, to_y = one
        sides = [(to_x - x) * (other[end + 1] - y) - (to_y - y) * (other[end] - x) for end in (0, 2)]
        return np.asarray(sides[0] * sides[1] < -1e-6)

    one, other = segments.T[:, :, None], others.T[:, None]
    return np.asarray(straddle(one, other) & straddle(other, one))


def _cuts(segments: Array, boxes: Array) -> Array:
    """Which segments pass through which boxes, found by crossing the boxes' diagonals."""
    return np.asarray(_cross(segments, boxes) | _cross(segments, boxes[:, [0, 3, 2, 1]]))


def _along(segments: Iterable[tuple[Spot, Spot]]) -> Array:
    spots = [np.linspace(start, end, int(math.dist(start, end) / 3) + 2) for start, end in segments]
    return np.vstack([np.empty((0, 2)), *spots])
