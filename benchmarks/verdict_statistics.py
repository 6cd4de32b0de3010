"""How often verdicts are wrong: false alarms and power on real reruns, and claims of gains that do not exist.

    python benchmarks/verdict_statistics.py [REPEATS.jsonl.gz] [--trials 200]

The file has a row for each model and problem: `model`, `problem_id` (`dataset/id`), and parallel lists
`correct` and `output_tokens` with one item for each sampled answer. Without it only claims are simulated.
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hrbench.claims.baselines import default_baselines
from hrbench.claims.quantities import Quantity
from hrbench.claims.reading import read_claims
from hrbench.results.opening import open_results
from hrbench.stats.intervals import Estimator
from hrbench.stats.noise import measure_noise
from hrbench.stats.samples import Samples
from hrbench.stats.significance import ALPHA
from hrbench.verify.claim_verdicts import judge_claims
from hrbench.verify.verification import verify

Draws = Mapping[tuple[str, str], tuple[np.ndarray, np.ndarray]]
"""For each model and dataset, grades and tokens with problems down and samples across."""

PAPER_SIZES = {"math500": 500, "aime2025": 30, "gpqa": 198, "livecode": 167, "codeforces": 366}


def read_samples(path: Path) -> Draws:
    rows = pd.read_json(path, lines=True)
    rows["dataset"] = rows["problem_id"].str.partition("/")[0]
    return {
        key: (np.array(group["correct"].tolist(), bool), np.array(group["output_tokens"].tolist(), float))
        for key, group in rows.groupby(["model", "dataset"])
    }


def run_table(model: str, method: str, dataset: str, correct: np.ndarray, tokens: np.ndarray) -> pd.DataFrame:
    problems, repeats = correct.shape
    return pd.DataFrame(
        {"model": model, "method": method, "dataset": dataset}
        | {
            "repeat": np.tile(np.arange(repeats), problems),
            "problem_id": np.repeat(np.arange(problems), repeats),
        }
        | {"correct": correct.ravel(), "tokens": tokens.ravel()}
    )


def rerun(
    samples: Draws, random: np.random.Generator, repeats: int, shift: float = 0, spoil: str = "rerun"
) -> list[bool]:
    """Verify one table of every accuracy and token count, with other samples as the published runs.

    With no shift, whether each number differs. Otherwise one model's MATH-500 accuracy is lowered, in
    the `rerun` (the same problems in each repeat) or the `published` value, and that number is returned.
    """
    target = [key for key in samples if key[1] == "math500"]
    shifted = target[random.integers(len(target))] if shift else None
    tables, lines = [], ["model,method,dataset,metric,value"]
    for (model, dataset), (correct, tokens) in samples.items():
        published, *ours = random.choice(correct.shape[1], 1 + repeats, replace=False)
        accuracy, grades = 100 * correct[:, published].mean(), correct[:, ours]
        if (model, dataset) == shifted and spoil == "published":
            accuracy -= shift
        elif (model, dataset) == shifted:
            order = random.permutation(len(grades))
            lost = np.searchsorted(np.cumsum(grades[order].mean(axis=1)), shift / 100 * len(grades))
            grades[order[: lost + 1]] = False
        tables.append(run_table(model, "full_think", dataset, grades, tokens[:, ours]))
        lines.append(f"{model},full_think,{dataset},accuracy,{accuracy:.1f}%")
        lines.append(f"{model},full_think,{dataset},tokens,{tokens[:, published].mean():.0f}")
    with tempfile.TemporaryDirectory() as folder:
        (reference := Path(folder) / "numbers.csv").write_text("\n".join(lines))
        # The published run has the same problems, which are only a part of each benchmark.
        sizes = {f"{dataset},{len(correct)}" for (_, dataset), (correct, _) in samples.items()}
        reference.with_name("datasets.csv").write_text("\n".join(["dataset,problems", *sizes]))
        numbers = verify(open_results(pd.concat(tables, ignore_index=True), references=[reference])).numbers
    if shifted:
        numbers = [numbers[2 * list(samples).index(shifted)]]
    return [each.verdict == "differs" for each in numbers]


def rate_of_differs(
    samples: Draws, trials: int, repeats: int, shift: float = 0, spoil: str = "rerun"
) -> float:
    random = np.random.default_rng(0)
    return float(np.mean([any(rerun(samples, random, repeats, shift, spoil)) for _ in range(trials)]))


def token_noise_ratios(samples: Draws, trials: int, repeats: int = 3) -> dict[tuple[str, str], float]:
    """For each run, the median noise that is stated for its tokens, over the real 95% range of reruns."""
    random, ratios = np.random.default_rng(0), {}
    for (model, dataset), (correct, tokens) in samples.items():
        quantity, stated = Quantity("m", "full_think", "d", "tokens", default_baselines()), []
        for _ in range(trials):
            ours = random.choice(tokens.shape[1], repeats, replace=False)
            table = run_table("m", "full_think", "d", correct[:, ours], tokens[:, ours])
            estimator = Estimator(Samples(open_results(table)))
            stated.append(measure_noise(estimator, quantity, tokens.mean()).half_width)
        means = [random.permuted(tokens, axis=1)[:, : 1 + repeats].mean(axis=0) for _ in range(1000)]
        real = np.quantile([abs(published - np.mean(ours)) for published, *ours in means], 0.95)
        ratios[model, dataset] = float(np.median(stated) / real)
    return ratios


def flagged_against_a_mean(samples: Draws, trials: int, shift: float = 0) -> float:
    """How often 32 reruns of 30 problems differ from a published mean of 64 that is `shift` points off."""
    # Each problem is solved as often as a real one of AIME, whichever model that was.
    chances = np.concatenate([each.mean(axis=1) for (_, id), (each, _) in samples.items() if "aime" in id])
    random, flagged = np.random.default_rng(0), 0
    quantity = Quantity("m", "full_think", "d", "accuracy", default_baselines())
    for _ in range(trials):
        grades = random.random((30, 32 + 64)) < random.choice(chances, (30, 1), replace=False)
        table = run_table("m", "full_think", "d", grades[:, :32], random.lognormal(9, 0.5, (30, 32)).round())
        published = 100 * grades[:, 32:].mean() + shift * random.choice([-1, 1])
        flagged += measure_noise(Estimator(Samples(open_results(table))), quantity, published, 64).p < ALPHA
    return flagged / trials


def claim_rates(sizes: Mapping[str, int], trials: int, gain: float = 0, rivals: int = 1) -> dict[str, float]:
    """The share of each verdict for "it is more accurate than some rival", where it gains `gain` points."""
    names = [f"rival{index}" for index in range(rivals)]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "claims.yaml").write_text(
            "model: m\nclaims:\n"
            f"- {{id: G, statement: s, method: new, metric: accuracy, some: {{above: {names}}}}}"
        )
        claims = read_claims(path)
    random, verdicts = np.random.default_rng(0), []
    for _ in range(trials):
        tables = []
        for dataset, size in sizes.items():
            # Most problems are nearly always or nearly never solved, as in the real reruns.
            chance = random.beta(0.4, 0.4, (size, 1))
            for method in ["new", *names]:
                own = chance + (1 - chance) * gain / 50 if method == "new" else chance
                tokens = random.lognormal(8, 1, (size, 1))
                tables.append(run_table("m", method, dataset, random.random((size, 1)) < own, tokens))
        results = open_results(pd.concat(tables, ignore_index=True))
        verdicts.append(judge_claims(claims, Estimator(Samples(results)))[0].verdict)
    return {name: verdicts.count(name) / trials for name in ("holds", "contradicted")}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repeats", nargs="?", type=Path)
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args(argv)
    if arguments.repeats:
        samples = read_samples(arguments.repeats)
        for repeats in (1, 2, 3):
            rate = rate_of_differs(samples, arguments.trials, repeats)
            print(
                f"faithful rerun, {repeats} run(s): some number differs in {rate:.1%} of tables", flush=True
            )
        ratios = token_noise_ratios(samples, arguments.trials).values()
        print(f"token noise, 3 runs: {min(ratios):.2f} to {max(ratios):.2f} times the real one", flush=True)
        for shift, repeats in ((10, 1), (5, 3)):
            for spoil in ("rerun", "published"):
                rate = rate_of_differs(samples, arguments.trials, repeats, shift, spoil)
                print(f"{spoil} {shift} points lower, {repeats} run(s): caught in {rate:.1%}", flush=True)
        for shift in (0, 7):
            rate = flagged_against_a_mean(samples, arguments.trials, shift)
            print(f"32 runs against a mean of 64, {shift} points off: beyond noise in {rate:.1%}", flush=True)
    for title, sizes, gain, rivals in (
        ("no gain, 30 problems", {"aime2025": 30}, 0, 1),
        ("no gain, five datasets", PAPER_SIZES, 0, 1),
        ("no gain over any of 5 rivals, 198 problems", {"gpqa": 198}, 0, 5),
        ("a gain of 7 points, five datasets", PAPER_SIZES, 7, 1),
    ):
        rates = claim_rates(sizes, arguments.trials, gain, rivals)
        print(f"{title}: holds {rates['holds']:.1%}, contradicted {rates['contradicted']:.1%}", flush=True)


if __name__ == "__main__":
    main()
