"""Measures a rollout job's memory and time beside a large store, and on very long scored replies.

python benchmarks/store_scale.py [--gigabytes N]
"""

import argparse
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from contenders import Workload, smollm2
from instant_server import REPLY_BYTES, instant_server, prose
from tokenizers import Tokenizer

from hrbench.store.records import Records

PROBLEMS = 500
LONGEST_REPLY = 32_768


def fill(folder: Path, tokenizer: Tokenizer, count: int) -> None:
    """Other requests' generations, in the very folder that the job reads. Each is compressed on its own."""
    texts = [prose(seed, REPLY_BYTES) for seed in range(50)]
    replies = [{"text": text, "finish": "end", "token_ids": tokenizer.encode(text).ids} for text in texts]
    records, dice = Records(folder), Random(count)
    for _ in range(count):
        records.put(dice.randbytes(16).hex(), dice.choice(replies))
    records.close()


def large_store(work: Workload, tokenizer: Tokenizer, gigabytes: float) -> None:
    print(f"{PROBLEMS} problems, generated into an empty store: {work.hrbench()}")
    print(f"  resumed, with all of them stored:           {work.hrbench(empty_store=False)}")
    (folder,) = work.plan.store.root.glob("generations/*")
    own = list(folder.iterdir())
    count = round(gigabytes * 1e9 / REPLY_BYTES)
    fill(folder, tokenizer, count)
    size = sum(path.stat().st_size for path in folder.iterdir())
    print(
        f"{count:,} more generations: {gigabytes:g} GB of text and its token ids, {size / 1e9:.2f} GB on disk"
    )
    print(f"  resumed, with all of them stored:           {work.hrbench(empty_store=False)}")
    for path in own:
        path.unlink()
    print(f"  generated beside the large store:           {work.hrbench(empty_store=False)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--gigabytes", type=float, default=2.6, help="of text; the default is 130,000 replies"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        model = smollm2(folder / "model", weights=False) | {"context": 40_000}
        questions = [f"What is {number} squared?" for number in range(PROBLEMS)]
        with instant_server(folder / "model") as url:
            work = Workload(folder / "store", url, model, questions, methods=["full_think"])
            large_store(work, Tokenizer.from_file(str(folder / "model/tokenizer.json")), arguments.gigabytes)
        with instant_server(folder / "model", LONGEST_REPLY) as url:
            # No-think calls always ask for the top 20 log-probabilities.
            for method, count in (("full_think", 64), ("no_think", 64), ("no_think", 192)):
                work = Workload(folder / f"{method}{count}", url, model, questions[:count], methods=[method])
                print(
                    f"{count:3} replies of {LONGEST_REPLY:,} tokens, {method:<11}{work.hrbench()}", flush=True
                )


if __name__ == "__main__":
    main()
