"""Gives every point of a chart a label that covers no point and no other label."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hrbench.report.drawing.chart import Chart
from hrbench.report.drawing.lettering import width_of
from hrbench.report.drawing.shapes import Line, Marker, Shape, Spot, Text, tint

SIZE = 7.5
HEIGHT = 9.0
NEAR = 4.5
"""From a point to a label that needs no line to it."""
DIRECTIONS = 24

Array = NDArray[Any]


def place_labels(chart: Chart, labelled: Sequence[tuple[Marker, str]], lines: Iterable[Line] = ()) -> bool:
    """False, with the chart unchanged, if it is too small. Labels keep off the `lines` where they can."""
    markers = [shape for shape in chart.shapes if isinstance(shape, Marker)]
    points = np.array([marker.spot for marker, _ in labelled])
    radii = np.array([[marker.radius + 0.8] for marker in markers])
    centres = np.array([marker.spot for marker in markers])
    dots = np.hstack([centres - radii, centres + radii])
    curves = _along([pair for line in lines for pair in itertools.pairwise(line.spots)])
    boxes, leaders = np.empty((0, 4)), np.empty((0, 4))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    shapes: list[Shape] = []
    # The most crowded points have the fewest good places, so they choose first.
    for index in np.argsort(-np.exp(-distances / 15).sum(axis=1), kind="stable"):
        (marker, text), point = labelled[index], points[index]
        ends, places, cost = _places(point, width_of(text, SIZE) + 2, chart)
        free = np.flatnonzero(~_overlap(places, np.vstack([dots, boxes])).any(axis=1))
        if not len(free):
            return False
        ends, places, cost = ends[free], places[free], cost[free]
        lead = np.hstack([np.broadcast_to(point, ends.shape), ends])
        others = points[distances[index] > 1]
        rivals = _overlap(places, np.hstack([others - NEAR - 2, others + NEAR + 2])).sum(axis=1)
        cost = (
            cost
            + 9 * np.minimum(rivals, 2)
            + 90 * _cuts(lead, boxes).sum(axis=1)
            + 90 * _cuts(leaders, places).sum(axis=0)
            + 25 * _cross(lead, leaders).sum(axis=1)
            + 14 * _cuts(lead, np.hstack([others - 2.5, others + 2.5])).sum(axis=1)
            + 8 * _overlap(places, np.hstack([curves, curves])).any(axis=1)
        )
        best = int(cost.round(6).argmin())
        boxes = np.vstack([boxes, places[best]])
        if rivals[best] or math.dist(point, ends[best]) > NEAR + 1:
            leaders = np.vstack([leaders, lead[best]])
            chart_line = Line([marker.spot, (ends[best][0], ends[best][1])], tint(marker.colour, 0.8), 0.45)
            shapes.append(chart_line)
        left, _, _, bottom = places[best]
        shapes.append(Text((left + 1, bottom - 2), text, SIZE, marker.colour, name=marker.name))
    chart.shapes += shapes
    return True


def _places(point: Array, width: float, chart: Chart) -> tuple[Array, Array, Array]:
    """In rings around a point: where a line from it would end, the label's box there, and a cost."""
    left, top, right, bottom = chart.box
    rings = np.geomspace(NEAR, 0.6 * (right - left), 20).repeat(DIRECTIONS)
    angles = np.resize(np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS, len(rings))
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    ends, half = point + rings[:, None] * ways, np.array([width, HEIGHT]) / 2
    centres = ends + half * np.clip(ways * [3, 1.5], -1, 1)
    places = np.hstack([centres - half, centres + half])
    inside = (places[:, :2] >= [left + 1, top]).all(axis=1) & (places[:, 2:] <= [right, bottom]).all(axis=1)
    cost = rings + 2 * abs(ways[:, 1]) + (ways[:, 0] < 0)
    return ends[inside], places[inside], cost[inside]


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
    """What passes through a box crosses one of its diagonals."""
    return np.asarray(_cross(segments, boxes) | _cross(segments, boxes[:, [0, 3, 2, 1]]))


def _along(segments: Iterable[tuple[Spot, Spot]]) -> Array:
    spots = [np.linspace(start, end, int(math.dist(start, end) / 6) + 2) for start, end in segments]
    return np.vstack([np.empty((0, 2)), *spots])
