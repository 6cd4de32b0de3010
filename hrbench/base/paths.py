"""Where the workflow, the manifests and the reference results are: in the wheel, or in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent

SNAKEFILE = ROOT / "Snakefile"
MANIFESTS = ROOT / "manifests"
REPORT_LAYOUT = MANIFESTS / "report.yaml"
SCHEMAS = MANIFESTS / "schemas"
REFERENCE_RESULTS = ROOT / "reference_results"


PLAN_FILE = "work/plan.json"
"""The workflow's plan, within a results folder."""
