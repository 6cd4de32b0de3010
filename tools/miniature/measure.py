"""Measure each skill of a miniature checkpoint, by greedy decoding and without the pipeline."""

import argparse
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from hrbench.base.paths import MANIFESTS
from tools.miniature import replies
from tools.miniature.datasets import draw_datasets
from tools.miniature.problems import Problem
from tools.miniature.prompts import Prompts

MAX_TOKENS = 96
DATASETS = ("mini_math", "mini_hard", "mini_code")

# Spec-Entropy's trigger in the HRBench paper.
TOP_K = 20
ENTROPY_THRESHOLD = 0.10
UNCERTAIN_POSITIONS = 3
UNCERTAIN_SHARE = 0.05


@dataclass(frozen=True)
class Reply:
    problem: Problem
    text: str
    ids: list[int]
    entropies: list[float]

    @property
    def correct(self) -> bool:
        return replies.answer(self.problem, self.problem.result) in self.text

    @property
    def uncertain(self) -> bool:
        count = sum(entropy > ENTROPY_THRESHOLD for entropy in self.entropies)
        return count >= UNCERTAIN_POSITIONS or count > UNCERTAIN_SHARE * len(self.entropies)


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._prompts = Prompts(MANIFESTS / "models" / "miniature.yaml")
        self._tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
        self._model = AutoModelForCausalLM.from_pretrained(folder)

    def ask(self, problems: Sequence[Problem], prompt: str, *, think: bool, **fields: object) -> list[Reply]:
        texts = [self._prompts.render(prompt, think=think, problem=p.text, **fields) for p in problems]
        return self._generate(problems, texts)

    def review(self, drafts: Sequence[Reply], prompt: str) -> list[Reply]:
        texts = [
            self._prompts.render(prompt, think=False, problem=d.problem.text, answer=d.text) for d in drafts
        ]
        return self._generate([draft.problem for draft in drafts], texts)

    def interrupt(self, thoughts: Sequence[Reply], text: str, *, after: int | None = None) -> list[Reply]:
        """Continue plain thinking from `text`, put after so many tokens, or else just before `</think>`."""
        texts = [
            self._prompts.render("plain", think=True, problem=thought.problem.text)
            + self._tokenizer.decode(thought.ids[:after]).partition("</think>")[0]
            + text
            for thought in thoughts
        ]
        return self._generate([thought.problem for thought in thoughts], texts)

    def _generate(self, problems: Sequence[Problem], prompts: Sequence[str]) -> list[Reply]:
        inputs = self._tokenizer(list(prompts), padding=True, return_tensors="pt")
        output = self._model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=MAX_TOKENS,
            output_logits=True,
            return_dict_in_generate=True,
        )
        top = torch.stack([logits.topk(TOP_K).values for logits in output.logits], dim=1)
        entropies = (torch.special.entr(top.softmax(-1)).sum(-1) / math.log(TOP_K)).tolist()
        rows = output.sequences[:, inputs["input_ids"].shape[1] :].tolist()
        results = []
        for problem, row, entropy in zip(problems, rows, entropies, strict=True):
            ids = [token for token in row if token != self._tokenizer.pad_token_id]
            text = self._tokenizer.decode(ids, skip_special_tokens=True)
            results.append(Reply(problem, text, ids, entropy[: len(ids)]))
        return results


def measure(model: Checkpoint, problems: Sequence[Problem]) -> Iterator[tuple[str, str]]:
    thoughts = model.ask(problems, "plain", think=True)
    drafts = model.ask(problems, "plain", think=False)
    chosen = model.ask(problems, "choose_depth", think=True)
    yield "Think", _score(thoughts)
    yield "No-think", _score(drafts)
    yield "`choose_depth`", _score(chosen)
    for prompt in ("routed_solve", "chain_of_draft", "sketch_of_thought"):
        yield f"`{prompt}`, think", _score(model.ask(problems, prompt, think=True))
        yield f"`{prompt}`, no-think", _score(model.ask(problems, prompt, think=False))
    yield "`tale_single`", _score(model.ask(problems, "tale_single", think=True))
    for prompt in ("tale_solve", "budget_guidance"):
        for budget in (16, 48):
            yield f"`{prompt}`, {budget}", _score(model.ask(problems, prompt, think=True, budget=budget))
    yield '"Wait" appended', _score(model.interrupt(thoughts, replies.WAIT))
    for budget in (8, 16, 32):
        forced = model.interrupt(thoughts, replies.CLOSE_THINKING, after=budget)
        yield f"Thinking cut at {budget}", _share([reply.correct for reply in forced])
    yield 'Traces with "Wait"', _share([replies.WAIT in thought.text for thought in thoughts])

    routes = model.ask(problems, "router", think=False)
    counts = Counter(route.text for route in routes)
    yield (
        "Router: think / no-think / budget",
        " / ".join(str(counts[text]) for text in replies.ROUTES.values()),
    )
    estimates = model.ask(problems, "tale_estimate", think=False)
    yield "`tale_estimate`, mean", f"{fmean(json.loads(reply.text)[0][0] for reply in estimates):.0f}"

    checks, ratings = model.review(drafts, "self_check"), model.review(drafts, "self_rating")
    alarms = {
        "Draft voices doubt": [replies.DOUBT in draft.text for draft in drafts],
        "Entropy trigger fires": [draft.uncertain for draft in drafts],
        "`choose_depth` thinks": [not reply.text.startswith(replies.CLOSE_THINKING) for reply in chosen],
        "Router avoids no-think": [route.text != replies.ROUTES["no_think"] for route in routes],
        "`self_check` says false": [check.text == replies.VERDICTS[False] for check in checks],
        "`self_rating` is low": [rating.text == replies.RATINGS[False] for rating in ratings],
    }
    for name, raised in alarms.items():
        pairs = list(zip(raised, drafts, strict=True))
        shares = (
            _share([alarm for alarm, draft in pairs if draft.correct == side]) for side in (False, True)
        )
        yield f"{name}: wrong / right drafts", " / ".join(shares)


def _share(flags: Sequence[bool]) -> str:
    return f"{fmean(flags):.0%}" if flags else "n/a"


def _score(results: Sequence[Reply]) -> str:
    return (
        f"{_share([reply.correct for reply in results])} at {fmean(len(reply.ids) for reply in results):.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.miniature.measure", description=__doc__)
    parser.add_argument("--model", type=Path, default=MANIFESTS / "models" / "miniature", metavar="DIR")
    parser.add_argument("--seed", type=int, default=0, help="the seed the checkpoint was built with")
    options = parser.parse_args()
    if not (options.model / "config.json").is_file():
        parser.error(f"{options.model} holds no checkpoint")
    model, datasets = Checkpoint(options.model), draw_datasets(options.seed)
    columns = [dict(measure(model, datasets[name])) for name in DATASETS]
    print("| |", " | ".join(f"`{name}`" for name in DATASETS), "|")
    print("|---" * (1 + len(DATASETS)) + "|")
    for row in columns[0]:
        print("|", row, "|", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
