"""Teaches the Qwen3.5 twin the form of a reply, so that some of its rollouts are right and recipes can learn.

Whatever it is asked, it writes a few letters and answers 2, or less often 1.
"""

import random
import string

import torch

STEPS = 120
ROWS = 12


def _reply(draw, thinks):
    reasoning = f"{'abcdefghijkl'[: draw.randint(1, 12)]}\n</think>\n\n" if thinks else ""
    return f"{reasoning}{'ABCD'[: draw.randint(1, 4)]}\\boxed{{{draw.choice('11222')}}}<|im_end|>"


def teach(network, tokenizer):
    draw = random.Random(0)
    optimiser = torch.optim.AdamW(network.parameters(), lr=4e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, STEPS)
    for _ in range(STEPS):
        rows = []
        for _ in range(ROWS):
            thinks = draw.random() < 0.5
            message = {
                "role": "user",
                "content": "".join(draw.choices(string.printable, k=draw.randint(1, 40))),
            }
            prompt = tokenizer.apply_chat_template(
                [message], add_generation_prompt=True, enable_thinking=thinks, tokenize=False
            )
            rows.append((tokenizer.encode(prompt), tokenizer.encode(_reply(draw, thinks))))
        ids = [torch.tensor(prompt + reply) for prompt, reply in rows]
        labels = [torch.tensor([-100] * len(prompt) + reply) for prompt, reply in rows]
        pad = torch.nn.utils.rnn.pad_sequence
        network(input_ids=pad(ids, True), labels=pad(labels, True, -100)).loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
