"""Rebuild the miniature model's checkpoint and datasets from a seed."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from hrbench.base.extras import install_command
from hrbench.base.paths import MANIFESTS
from tools.miniature.datasets import draw_datasets, write_datasets
from tools.miniature.prompts import Prompts

TRAINING_STEPS = 5000


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.miniature", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="default: 0, the seed of the bundled files")
    parser.add_argument(
        "--out",
        type=Path,
        default=MANIFESTS,
        metavar="DIR",
        help="write DIR/models/miniature and DIR/datasets/miniature (default: replace the bundled files)",
    )
    parser.add_argument("--steps", type=int, default=TRAINING_STEPS, help="default: %(default)s")
    parser.add_argument("--datasets-only", action="store_true", help="do not train")
    options = parser.parse_args(arguments)
    if options.steps < 1:
        parser.error("--steps must be at least 1")

    datasets = draw_datasets(options.seed)
    if not options.datasets_only:
        try:
            from tools.miniature.training import build_checkpoint
        except ModuleNotFoundError as error:
            parser.error(f"training needs `{error.name}`. Install it with `{install_command('local')}`.")
        prompts = Prompts(MANIFESTS / "models" / "miniature.yaml")
        held_out = [problem for problems in datasets.values() for problem in problems]
        folder = options.out / "models" / "miniature"
        build_checkpoint(prompts, held_out, folder, seed=options.seed, steps=options.steps)
    # Last, so that an interrupted run never leaves new datasets beside a model that may have seen them.
    write_datasets(datasets, options.out / "datasets" / "miniature")


if __name__ == "__main__":
    main()
