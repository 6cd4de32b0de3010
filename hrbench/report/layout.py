"""What a study's report shows: the defaults of `manifests/report.yaml`, as the study changes them."""

from collections.abc import Mapping
from typing import Any

from hrbench.base.paths import REPORT_LAYOUT
from hrbench.manifests.merging import patch
from hrbench.manifests.reading import read_yaml
from hrbench.results.study_json import Description


def layout_of(description: Description) -> Mapping[str, Any]:
    layout: Mapping[str, Any] = patch(read_yaml(REPORT_LAYOUT), description.report)
    return layout
