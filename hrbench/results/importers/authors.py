"""Reads the result folders of the paper's own runner (github.com/usail-hkust/HRBench).

Everything is computed from its per-problem lines, since its summaries cover only the last resumed part.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hrbench.base.files import read_text
from hrbench.claims.quantities import Cell
from hrbench.errors import InputError
from hrbench.results.names import Names
from hrbench.results.problems import CELL, check_problems

MAX_SHARDS = 10_000

_SHARD = re.compile(r"gpu(\d+)_of_(\d+)\.jsonl")
_FIELDS = {"id": int, "is_correct": bool, "token_count": int}
_DECISIONS = {"nothink": "no_think", "mixed": "escalated", "budget_think": "budget"}


@dataclass(frozen=True)
class ImportedRun:
    cell: Cell
    folder: Path
    rows: Sequence[Mapping[str, Any]]
    """One for each problem, failed ones included."""
    faults: Sequence[str]
    """Why the run is not whole, failures aside."""
    rewritten: int
    """Lines that a later line for the same problem replaced."""

    @property
    def failures(self) -> list[str]:
        return [row["problem_id"] for row in self.rows if row["reason"] == "failed"]

    def counted(self, *, count_failures: bool) -> list[Mapping[str, Any]]:
        return [row for row in self.rows if count_failures or row["reason"] != "failed"]


def read_runs(root: Path, model: str | None = None) -> list[ImportedRun]:
    """`model` is for folders that do not name theirs."""
    if not root.is_dir():
        raise InputError(f"{root}: not a folder. Give the runner's results folder, or one run's.")
    folders: dict[Path, dict[tuple[int, int], Path]] = defaultdict(dict)
    for path in sorted(root.rglob("gpu*_of_*.jsonl")):
        if match := _SHARD.fullmatch(path.name):
            if not int(match[1]) < int(match[2]) <= MAX_SHARDS:
                raise InputError(
                    f"{path}: is no shard of the runner, whose first is gpu0_of_N. Rename or remove it."
                )
            folders[path.parent][int(match[1]), int(match[2])] = path
    if not folders:
        raise InputError(
            f"{root}: holds no file named like gpu0_of_1.jsonl. Give the runner's results folder."
        )
    return [_read_run(folder, shards, model) for folder, shards in folders.items()]


def problems_table(runs: Sequence[ImportedRun], *, count_failures: bool) -> pd.DataFrame:
    """Folders that hold the same run become its repeats."""
    repeats: dict[Cell, int] = defaultdict(int)
    rows = []
    for run in runs:
        names = dict(zip(CELL, run.cell, strict=True)) | {"repeat": repeats[run.cell]}
        rows += [{**names, **row} for row in run.counted(count_failures=count_failures)]
        repeats[run.cell] += 1
    return check_problems(pd.DataFrame(rows))


def _read_run(folder: Path, shards: Mapping[tuple[int, int], Path], model: str | None) -> ImportedRun:
    counts = sorted({count for _, count in shards})
    if len(counts) > 1:
        raise InputError(
            f"{folder}: holds runs split {' and '.join(map(str, counts))} ways, whose ids do not line up. "
            "Give each a folder of its own."
        )
    faults = [
        f"gpu{index}_of_{counts[0]}.jsonl is absent"
        for index in range(counts[0])
        if (index, counts[0]) not in shards
    ]
    lines: dict[int, dict[int, dict[str, Any]]] = {}
    rewritten = 0
    for (index, _), path in sorted(shards.items()):
        read = list(_read_lines(path, faults))
        lines[index] = dict(read)
        rewritten += len(read) - len(lines[index])
    # Ids count from 0 in each shard. Shards are contiguous, and all but the last are equally long.
    length = 1 + max((max(shard) for shard in lines.values() if shard), default=-1)
    for index, shard in lines.items():
        expected = length if index < counts[0] - 1 else 1 + max(shard, default=0)
        if len(shard) < expected:
            faults.append(f"gpu{index}_of_{counts[0]}.jsonl lacks {expected - len(shard)} of its problems")
    rows = [
        {"problem_id": str(index * length + position), **row}
        for index, shard in lines.items()
        for position, row in sorted(shard.items())
    ]
    return ImportedRun(_identify(folder, model), folder, rows, faults, rewritten)


def _read_lines(path: Path, faults: list[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    with path.open("rb") as file:
        for number, text in enumerate(file, start=1):
            if not text.strip():
                continue
            try:
                line = json.loads(text)
            except (ValueError, RecursionError):
                if text.endswith(b"\n"):
                    raise InputError(
                        f"{path}: line {number}: not JSON. Remove it, and resume the run."
                    ) from None
                faults.append(f"{path.name} ends in the middle of a line")
                return
            for field, kind in _FIELDS.items():
                if not isinstance(line, dict) or type(line.get(field)) is not kind or line[field] < 0:
                    wanted = "true or false" if kind is bool else "a whole number, 0 or more"
                    raise InputError(f"{path}: line {number}: {field}: should be {wanted}.")
            yield line["id"], _row(line)


def _row(line: Mapping[str, Any]) -> dict[str, Any]:
    mode, answer = str(line.get("mode_selected") or ""), line.get("answer")
    # A failed API call keeps an ordinary mode label, and shows only by its zero tokens.
    failed = (
        mode == "error" or line["token_count"] == 0 or str(line.get("full_response")).startswith("[ERROR]")
    )
    if failed:
        reason = "failed"
    elif line["is_correct"]:
        reason = "correct"
    else:
        reason = "no answer" if "answer" in line and answer in (None, "") else "wrong"
    return {
        "correct": line["is_correct"],
        "tokens": line["token_count"],
        "reason": reason,
        "extracted": "" if answer is None else str(answer),
        "decision": _DECISIONS.get(mode, mode.removeprefix("reasoning_")),
        # The runner does not record whether a reply reached the cap.
        "cut_off": None,
    }


def _identify(folder: Path, model: str | None) -> Cell:
    """From a summary if the run got as far as one, and otherwise from the folder's name."""
    for path in sorted(folder.glob("summary_gpu*_of_*.json")):
        try:
            metadata = json.loads(read_text(path))["metadata"]
            return str(metadata["model"]), str(metadata["strategy"]), str(metadata["dataset"])
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{path}: does not give metadata.model, strategy and dataset. Remove it."
            ) from None
    names, folder = Names(), folder.resolve()
    rest, _, dataset = folder.name.rpartition("_")
    if not rest or names.find("dataset", dataset) is None:
        raise InputError(f"{folder}: has no summary to say what it holds. Name it MODEL_STRATEGY_DATASET.")
    named = next((name for name in names.published["model"] if rest.startswith(f"{name}_")), None)
    model = named or names.find("model", folder.parent.name) or model
    if model is None:
        raise InputError(f"{folder}: has no summary, and its name has no model. Give one with --model.")
    return model, rest.removeprefix(f"{model}_"), names.find("dataset", dataset) or dataset
