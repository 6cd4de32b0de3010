"""The network and its training loop."""

import sys
from collections.abc import Collection, Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import Qwen3Config, Qwen3ForCausalLM

from tools.miniature.curriculum import Curriculum, Draft, Example
from tools.miniature.muon import Muon
from tools.miniature.problems import Problem
from tools.miniature.prompts import Prompts
from tools.miniature.replies import END
from tools.miniature.tokenizer import CONTEXT_LENGTH, PAD, build_tokenizer, save_tokenizer

DIRECT_EXAMPLES = 26
MUON_RATE = 0.005
ADAM_RATE = 0.003
WARM_UP_STEPS = 50
DECAY_SHARE = 0.4
# Examples of similar length share a forward pass. Each pass costs about as much as this much padding.
PADDING_PER_PASS = 90
REPORT_EVERY = 100


def build_checkpoint(
    prompts: Prompts, held_out: Collection[Problem], folder: Path, *, seed: int, steps: int
) -> None:
    # The order of a parallel sum, and so the weights, would depend on the number of cores.
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = build_tokenizer(prompts.phrases)
    model = _new_model(tokenizer)
    _train(model, tokenizer, Curriculum(prompts, tokenizer, held_out, seed), steps)
    model.save_pretrained(folder)
    save_tokenizer(tokenizer, folder)


def _new_model(tokenizer: Tokenizer) -> Qwen3ForCausalLM:
    config = Qwen3Config(
        vocab_size=tokenizer.get_vocab_size(),
        num_hidden_layers=3,
        hidden_size=96,
        intermediate_size=288,
        num_attention_heads=3,
        num_key_value_heads=3,
        head_dim=32,  # The smallest that vLLM's attention kernels take.
        max_position_embeddings=CONTEXT_LENGTH,
        tie_word_embeddings=True,
        eos_token_id=tokenizer.token_to_id(END),
        pad_token_id=tokenizer.token_to_id(PAD),
    )
    return Qwen3ForCausalLM(config)


def _train(model: Qwen3ForCausalLM, tokenizer: Tokenizer, curriculum: Curriculum, steps: int) -> None:
    muon = Muon([weight for weight in model.model.layers.parameters() if weight.ndim == 2])
    others = [model.lm_head.weight, *(weight for weight in model.parameters() if weight.ndim == 1)]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0)
    drafts: list[Draft] = []
    losses, correct = [], []
    for step in range(steps):
        problems = [curriculum.problem() for _ in range(DIRECT_EXAMPLES)]
        examples = [
            *map(curriculum.direct, problems),
            *curriculum.reasoning(),
            *curriculum.introspection(drafts),
        ]
        loss, predictions = _backward(model, examples)
        # This step's guesses, made before it learned from them, label the next step's introspection for free.
        drafts = [
            Draft(problem, tokenizer.decode(ids)) for problem, ids in zip(problems, predictions, strict=False)
        ]

        scale = min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (DECAY_SHARE * steps))
        adam.param_groups[0]["lr"] = ADAM_RATE * scale
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        muon.step(MUON_RATE * scale)
        adam.step()
        model.zero_grad()

        losses.append(loss)
        correct += [draft.correct for draft in drafts]
        if len(losses) == REPORT_EVERY:
            progress = f"loss {sum(losses) / len(losses):.3f}, no-think {sum(correct) / len(correct):.0%}"
            print(f"step {step + 1}/{steps}: {progress}", file=sys.stderr)
            losses, correct = [], []


def _backward(model: Qwen3ForCausalLM, examples: Sequence[Example]) -> tuple[float, list[list[int]]]:
    """Accumulate gradients. Return the loss, and each example's likeliest tokens where it has targets."""
    total_weight = sum(sum(example.weights) for example in examples)
    total_loss = 0.0
    predictions: dict[int, list[int]] = {}
    for group in _group_by_length([len(example.ids) for example in examples]):
        ids = _pad([torch.tensor(examples[index].ids) for index in group])
        weights = _pad([torch.tensor(examples[index].weights) for index in group])[:, 1:]
        scored = weights > 0
        # Padding is on the right, where causal attention hides it without a mask.
        hidden = model.model(input_ids=ids[:, :-1], use_cache=False).last_hidden_state
        logits = model.lm_head(hidden[scored])
        losses = torch.nn.functional.cross_entropy(logits, ids[:, 1:][scored], reduction="none")
        loss = losses @ weights[scored] / total_weight
        loss.backward()
        total_loss += loss.item()
        for index, row in zip(group, logits.argmax(-1).split(scored.sum(1).tolist()), strict=True):
            predictions[index] = row.tolist()
    return total_loss, [predictions[index] for index in range(len(examples))]


def _pad(rows: list[torch.Tensor]) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)


def _group_by_length(lengths: Sequence[int]) -> list[list[int]]:
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if groups and sum(lengths[index] - lengths[other] for other in groups[-1]) <= PADDING_PER_PASS:
            groups[-1].append(index)
        else:
            groups.append([index])
    return groups
