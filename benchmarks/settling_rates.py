"""How often `settle` is right, how often it is wrong, and what it costs.

    python -m benchmarks.settling_rates [REPEATS.jsonl.gz] [--trials 2000]

With the file (see verdict_statistics.py for its layout), it replays real reruns. Without it, it simulates
claims of each form that lie exactly at their threshold, so that either verdict is wrong.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.verdict_statistics import read_samples, run_table
from hrbench.claims.reading import read_claims
from hrbench.results.opening import open_results
from hrbench.settle.budget import Budget
from hrbench.settle.replay import TrialSimulator
from hrbench.settle.stages import Rule
from hrbench.stats.significance import Scope

ACCURACY, TOKENS = {"metric": "accuracy"}, {"metric": "tokens"}
BETTER_AND_CHEAPER = {"all": [ACCURACY | {"above": "full_think"}, TOKENS | {"below": "full_think"}]}
RECORDED = 100
TRIALS_A_WORLD = 10


@dataclass(frozen=True)
class Rates:
    holds: float
    contradicted: float
    passes: float

    def __str__(self) -> str:
        return f"holds {self.holds:.1%}, contradicted {self.contradicted:.1%}, {self.passes:.2f} passes"


def rates(
    tables: Sequence[pd.DataFrame],
    claim: Mapping[str, Any],
    trials: int,
    scope: Scope = "benchmark",
    seed: int = 0,
) -> Rates:
    """Of a claim about the method `new`, at a budget of three passes."""
    with tempfile.TemporaryDirectory() as folder:
        entry = {"id": "G", "statement": "s", "method": "new", **claim}
        (path := Path(folder) / "claims.yaml").write_text(json.dumps({"model": "m", "claims": [entry]}))
        rule = Rule(read_claims(path)[0], Budget.parse("3x"), scope)
    replay = TrialSimulator(rule, open_results(pd.concat(tables, ignore_index=True)))
    random = np.random.default_rng(seed)
    found = [replay.trial(random) for _ in range(trials)]
    holds, contradicted = (
        np.mean([each.verdict == name for each in found]) for name in ("holds", "contradicted")
    )
    return Rates(
        float(holds),
        float(contradicted),
        float(np.mean([each.tokens for each in found])) / replay.pass_tokens,
    )


def real_cases(path: Path) -> dict[str, list[pd.DataFrame]]:
    samples = read_samples(path)
    better, worse = "gpt-oss-20b", next(model for model, _ in samples if "nemotron" in model.casefold())

    def runs(model: str, method: str, share: float = 1) -> list[pd.DataFrame]:
        own = {dataset: each for (name, dataset), each in samples.items() if name == model}
        return [run_table("m", method, id, correct, tokens * share) for id, (correct, tokens) in own.items()]

    return {
        "true": runs(better, "new") + runs(worse, "full_think"),
        "reversed": runs(worse, "new") + runs(better, "full_think"),
        "against itself": runs(better, "new", 0.5) + runs(better, "full_think"),
    }


@dataclass(frozen=True)
class World:
    """Methods that have exactly the same expected accuracy and tokens, on different problems."""

    sizes: Sequence[int] = (30,)
    accuracy: float = 50
    copied: float = 0
    """The chance that a repeat gives a problem's usual reply again."""
    fixed: float = 0
    """The share of problems that always get one reply, which is itself a draw."""
    tail: float = 1
    """The standard deviation of the log of the lengths of `new`. The others have 0.5."""

    def tables(self, random: np.random.Generator) -> list[pd.DataFrame]:
        return [
            run_table(
                "m", method, f"d{index}", *self._run(size, self.tail if method == "new" else 0.5, random)
            )
            for index, size in enumerate(self.sizes)
            for method in ("new", "full_think", "a", "b")
        ]

    def _run(self, size: int, tail: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        shape = (size, RECORDED)
        ease = random.normal(size=(size, 1)) + random.normal(size=shape)
        correct = ease >= np.sort(ease, axis=None)[-round(self.accuracy / 100 * ease.size)]
        lengths = random.lognormal(0, tail, shape)
        lengths *= 5000 / lengths.mean()
        same = (random.random(shape) < self.copied) | (random.random((size, 1)) < self.fixed)
        return np.where(same, correct[:, :1], correct), np.where(same, lengths[:, :1], lengths).round()


def forms(accuracy: float) -> dict[str, Mapping[str, Any]]:
    return {
        "accuracy gap": ACCURACY | {"above": "full_think"},
        "accuracy level": ACCURACY | {"above": accuracy},
        "token gap": TOKENS | {"below": "full_think"},
        "token level": TOKENS | {"below": 5000},
        "token reduction": {"metric": "token_reduction", "above": 0},
        "all": BETTER_AND_CHEAPER,
        "any": ACCURACY | {"some": {"above": ["full_think", "a", "b"]}},
        "cases": ACCURACY | {"separately": {"above": ["full_think", "a"]}},
        "spread": ACCURACY
        | {"spread": {"method": ["new", "a"]}, "above": {"spread": {"method": ["full_think", "b"]}}},
    }


WORLDS = {
    "30 problems": World(),
    "30 problems at 97%": World(accuracy=97),
    "30 problems at 3%": World(accuracy=3),
    "30 problems, 70% of repeats copies": World(copied=0.7),
    "30 problems, half of them always the same": World(fixed=0.5),
    "30 and 200 problems": World(sizes=(30, 200), accuracy=80),
}


def null_rates(world: World, claim: Mapping[str, Any], trials: int, scope: Scope = "benchmark") -> Rates:
    """A reply that is copied is a draw too, so such a world is made anew every few trials."""
    random, count = np.random.default_rng(0), trials // TRIALS_A_WORLD if world.copied or world.fixed else 1
    found = [rates(world.tables(random), claim, trials // count, scope, seed) for seed in range(count)]
    return Rates(*np.mean([[each.holds, each.contradicted, each.passes] for each in found], axis=0))


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repeats", nargs="?", type=Path)
    parser.add_argument("--trials", type=int, default=2000)
    arguments = parser.parse_args(argv)
    if arguments.repeats:
        for title, tables in real_cases(arguments.repeats).items():
            start = time.process_time()
            found = rates(tables, BETTER_AND_CHEAPER, arguments.trials)
            print(f"{title}: {found} ({time.process_time() - start:.0f} s of CPU)", flush=True)
        return
    for title, world in WORLDS.items():
        for form, claim in forms(world.accuracy).items():
            print(f"{title}, {form}: {null_rates(world, claim, arguments.trials)}", flush=True)


if __name__ == "__main__":
    main()
