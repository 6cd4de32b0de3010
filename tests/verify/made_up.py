"""Made-up results whose true accuracy and cost are known, and a way to put them through the commands."""

import json
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd

from hrbench.cli.main import main
from hrbench.results.problems import cell_checksums, read_problems_table, write_problems_table
from hrbench.results.study_json import (
    DatasetInfo,
    MethodInfo,
    ModelInfo,
    ResultsDescription,
    RunInfo,
    read_description,
    write_description,
)

HEADER = "model,method,dataset,metric,value\n"
FAMILIES = {"routing": "routing", "speculative_entropy": "speculation", "prompt_tuning": "prompting"}


def run(method, accuracy, tokens=1000, *, dataset="d", model="m", problems=400, repeat=0, **columns):
    """Exactly this accuracy and about this cost. Runs agree on which problems are hard, give or take."""
    own = np.random.default_rng(zlib.crc32(f"{model} {method} {dataset} {repeat}".encode()))
    difficulty = np.arange(problems) / problems + own.normal(0, 0.05, problems)
    lengths = (0.5 + difficulty.clip(0, 1)) * own.lognormal(0, 0.2, problems)
    return pd.DataFrame(
        {"model": model, "method": method, "dataset": dataset, "repeat": repeat}
        | {"problem_id": [f"p{index}" for index in range(problems)]}
        | {"correct": difficulty.argsort().argsort() < round(accuracy * problems / 100)}
        | {"tokens": np.round(lengths / lengths.mean() * tokens), **columns}
    )


def describe(runs, **fields):
    table = pd.concat(runs)
    sizes = table.groupby(["model", "method", "dataset", "repeat"], sort=False).size()
    datasets = {name: DatasetInfo(name, "math", int(size)) for (_, _, name, _), size in sizes.items()}
    methods = {
        name: MethodInfo(name, FAMILIES.get(name, "baseline"), "grpo" if "grpo" in name else "training_free")
        for name in table["method"].unique()
    }
    return ResultsDescription(
        **{
            "study": "made-up",
            "about": "For tests.",
            "command": ("--study=made-up",),
            "selectors": {},
            "overrides": (),
            "average_over": tuple(datasets),
            "runs": tuple(RunInfo(*key[:3], int(key[3]), None, int(size)) for key, size in sizes.items()),
            "models": {name: ModelInfo(name) for name in table["model"].unique()},
            "methods": methods,
            "datasets": datasets,
            "tables": {},
            "reference": None,
        }
        | fields
    )


def results_folder(root, runs, numbers="", claims=None, planned=None, changes=None, **fields):
    """`planned` is what the study meant to run, if that is not `runs`."""
    reference, folder = root / "reference", root / "results"
    reference.mkdir(exist_ok=True)
    (reference / "numbers.csv").write_text(numbers if numbers.startswith("model") else HEADER + numbers)
    if claims:
        entries = [{"id": f"T{index}", "statement": "So."} | claim for index, claim in enumerate(claims)]
        (reference / "claims.yaml").write_text(json.dumps({"model": "m", "claims": entries}))
    description = replace(describe(planned or runs, reference=str(reference), **fields), **changes or {})
    write(folder, description, pd.concat(runs, ignore_index=True) if runs else pd.DataFrame())
    return folder


def write(folder, description, problems):
    write_problems_table(problems, folder / "problems.csv")
    checksums = cell_checksums(read_problems_table(folder / "problems.csv"), description.stopping)
    write_description(folder, replace(description, checksums=checksums))


def stop(folder, stopping):
    """Makes a folder one that `settle` wrote."""
    description = replace(read_description(folder), stopping=stopping)
    write(folder, description, read_problems_table(folder / "problems.csv"))


def hrbench_json(capsys, *words):
    status = main([*map(str, words), "--json"])
    return status, json.loads(capsys.readouterr().out)
