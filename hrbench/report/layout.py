"""What a study's report shows: the defaults of `manifests/report.yaml`, as the study changes them."""

import re
from collections.abc import Mapping
from typing import Any

from hrbench.base.digests import digest
from hrbench.base.paths import REPORT_LAYOUT
from hrbench.manifests.merging import patch
from hrbench.manifests.reading import read_yaml
from hrbench.results.study_json import ResultsDescription


def layout_of(description: ResultsDescription) -> Mapping[str, Any]:
    layout: Mapping[str, Any] = patch(read_yaml(REPORT_LAYOUT), description.report)
    return layout


def file_name(*parts: str) -> str:
    """A safe file name for a table or a figure, which is also its LaTeX label."""
    names = [re.sub(r"[^a-z0-9_.-]", "_", part.lower())[:60] for part in parts]
    return "-".join(names + [digest(parts)[:6]] * (names != list(parts)))
