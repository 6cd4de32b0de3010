"""The four generated datasets. Training leaves out every problem in them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tools.miniature.problems import Problem, draw_problem


@dataclass(frozen=True)
class Recipe:
    rows: int
    lengths: range
    is_code: bool = False


# One-step problems are too few to hold any out.
RECIPES = {
    "mini_math": Recipe(200, range(2, 7)),
    "mini_hard": Recipe(100, range(7, 10)),
    "mini_code": Recipe(50, range(2, 6), is_code=True),
    "mini_train": Recipe(1000, range(2, 10)),
}


def draw_datasets(seed: int) -> dict[str, list[Problem]]:
    """No problem appears twice, in one dataset or across them."""
    rng = Random(f"datasets {seed}")
    seen: set[Problem] = set()
    datasets: dict[str, list[Problem]] = {}
    for name, recipe in RECIPES.items():
        problems = datasets[name] = []
        while len(problems) < recipe.rows:
            problem = draw_problem(rng, rng.choice(recipe.lengths), is_code=recipe.is_code)
            if problem not in seen:
                seen.add(problem)
                problems.append(problem)
    return datasets


def write_datasets(datasets: Mapping[str, Sequence[Problem]], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, problems in datasets.items():
        rows = (_row(f"{name}-{index:04}", problem) for index, problem in enumerate(problems))
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (folder / f"{name}.jsonl").write_text(lines, encoding="utf-8")


def _row(identifier: str, problem: Problem) -> dict[str, object]:
    row: dict[str, object] = {"id": identifier, "problem": problem.text}
    if not problem.is_code:
        return row | {"answer": str(problem.result), "steps": len(problem.steps)}
    # Two consecutive inputs fix both slope and intercept, so no wrong line can pass.
    first, last = sorted(Random(problem.text).sample(range(0, 100, 2), 2))
    tests = [{"input": f"{x}\n", "output": f"{problem.value_from(x)}\n"} for x in (first, first + 1, last)]
    return row | {"tests": tests}
