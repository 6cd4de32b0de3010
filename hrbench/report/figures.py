"""What all plots share: their look, their labels, and how they get into the page."""

import base64
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

# Okabe and Ito's colours, which stay distinct with the common kinds of colour blindness.
COLOURS = {"baseline": "#555555", "prompting": "#0072b2", "routing": "#009e73", "speculation": "#d55e00"}
MARKERS = {"training_free": "o", "sft": "s", "dpo": "^", "grpo": "D"}
OTHER_COLOUR = "#cc79a7"
_BACKING = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 0.5}


@dataclass(frozen=True)
class Plot:
    title: str
    address: str
    """A data URI. As an image, the SVG can run nothing and load nothing."""
    wide: bool
    """Whether it needs the page's whole width."""


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context(
        {
            "font.size": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": "#ececec",
            "legend.frameon": False,
            "legend.fontsize": 8,
            "svg.hashsalt": "hrbench",
            # A name with dollar signs is text.
            "text.parse_math": False,
        }
    ):
        yield


def new_axes(width: float = 5.4, height: float = 4.0, legend: float = 0.5) -> Axes:
    """With margins in inches, and `legend` more below. A layout engine would move the placed labels."""
    figure = Figure(figsize=(width, height), dpi=72)
    figure.subplots_adjust(0.65 / width, (0.5 + legend) / height, 1 - 0.15 / width, 1 - 0.12 / height)
    return figure.add_subplot()


def finish(axes: Axes, title: str) -> Plot:
    figure = axes.get_figure(root=True)
    assert figure is not None
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="lower center", ncols=3, borderaxespad=0)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
    return Plot(
        title,
        f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}",
        figure.get_figwidth() > 8,
    )


def place_labels(axes: Axes, points: Iterable[tuple[float, float, str, str]]) -> None:
    """Label each (x, y, text, colour) in turn where there is room, and leave out the rest."""
    axes.autoscale_view()
    points = list(points)
    spots = [axes.transData.transform(point[:2]) for point in points]
    taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in spots]
    for (x, y, text, colour), (left, bottom) in zip(points, spots, strict=True):
        width = 4.6 * len(text)
        offsets = [
            (5, -3),
            (-5 - width, -3),
            (-width / 2, 5),
            (-width / 2, -13),
            (4, 4),
            (4, -12),
            (-4 - width, 4),
            (-4 - width, -12),
        ]
        for dx, dy in offsets:
            box = Bbox.from_bounds(left + dx, bottom + dy, width, 8)
            if axes.bbox.containsx(box.x0) and axes.bbox.containsx(box.x1) and not box.count_overlaps(taken):
                axes.annotate(
                    text,
                    (x, y),
                    (dx, dy + 1),
                    textcoords="offset points",
                    size=7.5,
                    color=colour,
                    bbox=_BACKING,
                )
                taken.append(box)
                break
