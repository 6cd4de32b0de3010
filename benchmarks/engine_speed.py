"""Times the transformers engine against a plain batched `generate`, on replies of uneven lengths.

python benchmarks/engine_speed.py [--model smollm2] [--problems N] [--batch N]
"""

import argparse
import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from contenders import smollm2
from rollout_speed import questions
from transformers import AutoModelForCausalLM, AutoTokenizer

from hrbench.base.paths import MANIFESTS
from hrbench.engines.request import Request, Sampling, Source
from hrbench.engines.spec import Deployment
from hrbench.engines.transformers.engine import load_engine
from hrbench.engines.vocabulary import Vocabulary

CAP = 96


def compare(weights: Path, asked: list[str], batch: int) -> None:
    tokenizer = AutoTokenizer.from_pretrained(weights, padding_side="left")
    chats = [[{"role": "user", "content": question}] for question in asked]
    # Sorted, as a careful user would, so that each of generate's batches has little padding.
    prompts = sorted(tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"], key=len)
    end = tokenizer.eos_token_id
    network = AutoModelForCausalLM.from_pretrained(weights, dtype=torch.float32)
    vocabulary = Vocabulary(tokenizer.backend_tokenizer, frozenset({end}))
    engine = load_engine(Deployment(str(weights), None, "float32", 1024), vocabulary, batch)

    def plain(prompts: list[list[int]]) -> list[list[int]]:
        replies = []
        for start in range(0, len(prompts), batch):
            inputs = tokenizer.pad({"input_ids": prompts[start : start + batch]}, return_tensors="pt")
            rows = network.generate(**inputs, do_sample=False, max_new_tokens=CAP, eos_token_id=end)
            for row in rows[:, inputs["input_ids"].shape[1] :].tolist():
                replies.append(row[: row.index(end) + 1] if end in row else row)
        return replies

    def ours(prompts: list[list[int]]) -> list[list[int]]:
        async def generate() -> list[list[int]]:
            source, sampling = Source("benchmark", "transformers", "float32"), Sampling(max_tokens=CAP)
            asking = (engine.generate(Request(source, tuple(prompt), sampling)) for prompt in prompts)
            return [list(generation.token_ids) for generation in await asyncio.gather(*asking)]

        return asyncio.run(generate())

    results = []
    for name, contender in (("generate", plain), ("hrbench", ours)):
        contender(prompts[:1])
        start = time.perf_counter()
        replies = contender(prompts)
        rate = sum(map(len, replies)) / (time.perf_counter() - start)
        results.append((replies, rate))
        print(f"{name:<10}{rate:9,.1f} tokens a second, {rate / results[0][1]:.2f} times", flush=True)
    same = sum(one == other for one, other in zip(results[0][0], results[1][0], strict=True))
    print(f"{same} of {len(prompts)} replies are the same, token for token")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=["miniature", "smollm2"], default="miniature")
    parser.add_argument("--problems", type=int, default=1024)
    parser.add_argument("--batch", type=int, default=32)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        weights = MANIFESTS / "models" / "miniature"
        if arguments.model == "smollm2":
            smollm2(weights := Path(name), weights=True)
        compare(weights, questions(arguments.model, arguments.problems), arguments.batch)


if __name__ == "__main__":
    main()
