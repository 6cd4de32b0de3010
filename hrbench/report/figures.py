"""A figure with its data, its three files, and the colours and markers that all figures share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hrbench.base.csv_tables import write_sheet
from hrbench.base.files import replacing
from hrbench.report.drawing.rendering import to_pdf, to_svg
from hrbench.report.drawing.shapes import Drawing, Marker
from hrbench.results.study_json import MethodInfo

# Okabe and Ito's colours, which stay distinct with the common kinds of colour blindness, darkened for text.
COLOURS = {"baseline": "#4d4d4d", "prompting": "#0072b2", "routing": "#00855f", "speculation": "#c85500"}
OTHER_COLOUR = "#a8508a"
SWEEP_COLOURS = ("#5b4bc4", "#a67400", "#1f8a9e", "#b3282d", "#5f7d12")
REGIMES = {"sft": "square", "dpo": "triangle", "grpo": "diamond"}
SHAPES = {
    "circle": "training-free",
    "square": "SFT",
    "triangle": "DPO",
    "diamond": "GRPO",
    "cross": "external",
}


@dataclass(frozen=True)
class Figure:
    id: str
    """The stem of the figure's file names."""
    title: str
    drawing: Drawing
    data: Sequence[Mapping[str, Any]]
    """The rows of its CSV."""
    caption: str = ""
    flags: Sequence[str] = ()
    """The notes that the figure's daggers refer to."""

    @cached_property
    def svg(self) -> str:
        return to_svg(self.drawing, self.title)

    def write(self, folder: Path) -> list[Path]:
        for suffix, content in (("svg", self.svg.encode()), ("pdf", to_pdf(self.drawing))):
            with replacing(folder / f"{self.id}.{suffix}") as partial:
                partial.write_bytes(content)
        write_sheet(pd.DataFrame(self.data).round(4), folder / f"{self.id}.csv")
        return [folder / f"{self.id}.{suffix}" for suffix in ("svg", "pdf", "csv")]


def marker_of(method: MethodInfo) -> Marker:
    shape = "cross" if method.citation else REGIMES.get(method.regime, "circle")
    return Marker((0, 0), COLOURS.get(method.family, OTHER_COLOUR), shape)
