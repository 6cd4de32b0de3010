"""TALE-EP (arXiv:2412.18547)."""

import re

from hrbench.api import Answer, Mode, Model, Prompt, Question

ESTIMATE = re.compile(r"\[\[\s*([1-9][\d,]{0,8})\s*(?:tokens\s*)?\]\]")


async def estimate_then_solve(
    question: Question,
    model: Model,
    *,
    estimate_prompt: Prompt,
    solve_prompt: Prompt,
    mode: Mode = Mode.ADAPTIVE,
    estimate_tokens: int = 512,
    fallback_budget: int = 500,
) -> Answer:
    """Ask how many tokens the question needs, then ask for a solution in fewer. Nothing enforces it."""
    estimate = await model.generate(
        question, Mode.NO_THINK, estimate_prompt, purpose="estimate", max_tokens=estimate_tokens
    )
    stated = ESTIMATE.findall(estimate.answer)
    budget = int(stated[-1].replace(",", "")) if stated else fallback_budget
    reply = await model.generate(question, mode, solve_prompt.given(budget=budget))
    return Answer(reply, "estimated" if stated else "fallback")
