"""The runs of a results folder that failed, as one error that gives each cause once."""

from collections import defaultdict
from pathlib import Path

from hrbench.errors import RunError, some
from hrbench.results.study_json import read_description

RUNS_NAMED = 3


def failed_runs(folder: Path) -> RunError | None:
    by_cause = defaultdict(list)
    for run in read_description(folder).runs:
        if run.failure:
            by_cause[run.fault or run.failure].append(run)
    lines = []
    for runs in by_cause.values():
        names = list(dict.fromkeys(" ".join(run.cell) for run in runs))
        lines.append(f"{some(names, RUNS_NAMED)} failed: {runs[0].failure}")
    remedy = f"The logs are in {folder / 'logs'}. Mend the cause and run it again: finished work is kept."
    return RunError("\n".join([*lines, remedy])) if lines else None
