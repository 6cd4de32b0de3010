"""Draws the next token of each sequence in a batch, under that sequence's own settings and seed."""

import math
import random
from collections.abc import Sequence

import torch

from hrbench.engines.request import TOP_LOGPROBS, Request
from hrbench.engines.vocabulary import normalised_entropy
from hrbench.errors import RunError


class Decoding:
    """One request while it is being generated."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.ids: list[int] = []
        self.entropies: list[float] = []
        self.logprobs: list[float] = []
        # A stream of its own makes a sample independent of what shares its batch.
        self.random = random.Random(request.seed)
        self.seen = set(request.prompt)


def draw(logits: torch.Tensor, rows: Sequence[Decoding]) -> None:
    """Append one token to each row. `logits` is rows by vocabulary."""
    logprobs = logits.float().log_softmax(-1)
    if logprobs.isnan().any():
        raise RunError("the model's logits are not numbers. Check its weights and dtype.")
    scores = _penalised(logits.float(), rows)
    chosen = scores.argmax(-1)
    if sampled := [i for i, row in enumerate(rows) if row.request.sampling.temperature > 0]:
        chosen[sampled] = _sample(scores[sampled], [rows[i] for i in sampled])
    for row, token in zip(rows, chosen.tolist(), strict=True):
        row.ids.append(token)
        row.seen.add(token)
    if scored := [i for i, row in enumerate(rows) if row.request.scored]:
        top = logprobs[scored].topk(min(TOP_LOGPROBS, logprobs.shape[-1])).values
        picked = logprobs[scored, chosen[scored]].tolist()
        for i, entropy, logprob in zip(scored, normalised_entropy(top.tolist()), picked, strict=True):
            rows[i].entropies.append(entropy)
            rows[i].logprobs.append(logprob)


def _penalised(logits: torch.Tensor, rows: Sequence[Decoding]) -> torch.Tensor:
    """Applies penalties as vLLM does: repetition over the prompt and reply, presence over the reply."""
    scores = logits.clone()
    for i, row in enumerate(rows):
        if (penalty := row.request.sampling.repetition_penalty) != 1:
            seen = list(row.seen)
            values = logits[i, seen]
            scores[i, seen] = torch.where(values > 0, values / penalty, values * penalty)
        if penalty := row.request.sampling.presence_penalty:
            scores[i, list(set(row.ids))] -= penalty
    return scores


def _sample(scores: torch.Tensor, rows: Sequence[Decoding]) -> torch.Tensor:
    def column(values: list[float]) -> torch.Tensor:
        return torch.tensor(values, device=scores.device, dtype=torch.float64)[:, None]

    settings = [row.request.sampling for row in rows]
    scores = scores / column([s.temperature for s in settings])
    # In vLLM's order: top_p is a share of what min_p and top_k have left.
    for row_scores, s in zip(scores, settings, strict=True):
        if s.min_p:
            row_scores.masked_fill_(row_scores < row_scores.max() + math.log(s.min_p), -math.inf)
        if 0 < s.top_k < len(row_scores):
            row_scores.masked_fill_(row_scores < row_scores.topk(s.top_k).values[-1], -math.inf)
    probabilities = scores.softmax(-1)
    if any(s.top_p < 1 for s in settings):
        ranked, order = probabilities.sort(descending=True)
        outside = ranked.cumsum(-1) - ranked >= column([s.top_p for s in settings])
        probabilities = probabilities.scatter(-1, order, ranked.masked_fill(outside, 0))
    cumulative = probabilities.cumsum(-1)
    points = column([row.random.random() for row in rows]) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, points, right=True)[:, 0]
