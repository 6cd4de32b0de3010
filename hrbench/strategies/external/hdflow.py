"""HDFlow (arXiv:2409.17433), without the experts that are programs."""

import re

from hrbench.api import Answer, Mode, Model, Prompt, Question, Reply

VERDICT = re.compile(r"\bcorrect\W{0,2}\s*:\W{0,3}(true|false)\b", re.IGNORECASE)
EXPERT = re.compile(r"^(?:[^\w\n]|\d)*+expert \d+\W*(\w.*)$", re.IGNORECASE | re.MULTILINE)
BEST = re.compile(r"\bbest\W{0,2}\s*:\W{0,3}(\d{1,3})\b", re.IGNORECASE)


async def answer_then_plan(
    question: Question,
    model: Model,
    *,
    check_prompt: Prompt,
    reflect_prompt: Prompt,
    design_prompt: Prompt,
    expert_prompt: Prompt,
    conclude_prompt: Prompt,
    select_prompt: Prompt,
    rounds: int = 3,
    temperature: float = 0.2,
    mode: Mode = Mode.NO_THINK,
    conclude_mode: Mode = Mode.NO_THINK,
    max_experts: int = 5,
    step_tokens: int = 4096,
    shown_characters: int = 16_000,
) -> Answer:
    """Keep a plain answer unless the model rejects it; then let it design and run workflows of experts."""

    async def ask(prompt: Prompt, purpose: str, sample: int = 0) -> str:
        reply = await model.generate(
            question,
            mode,
            prompt,
            purpose=purpose,
            max_tokens=step_tokens,
            temperature=temperature,
            sample=sample,
        )
        return reply.answer

    def shown(candidate: Reply) -> str:
        # Several answers that ran to the cap would not fit one prompt, and the end holds the result.
        return candidate.answer[-shown_characters:]

    async def is_rejected(candidate: Reply, sample: int) -> bool:
        verdicts = VERDICT.findall(await ask(check_prompt.given(answer=shown(candidate)), "check", sample))
        return bool(verdicts) and verdicts[-1].lower() == "false"

    async def run_workflow(sample: int) -> Reply:
        reflection = await ask(reflect_prompt, "plan", sample)
        design = await ask(
            design_prompt.given(reflection=reflection, max_experts=max_experts), "plan", sample
        )
        reports: list[dict[str, str]] = []
        # A design in another form is still a plan, which one expert can follow.
        for task in EXPERT.findall(design)[:max_experts] or [design]:
            result = await ask(expert_prompt.given(task=task, reports=reports), "expert", sample)
            reports.append({"task": task, "result": result})
        prompt = conclude_prompt.given(reports=reports)
        return await model.generate(question, conclude_mode, prompt, temperature=temperature, sample=sample)

    fast = await model.generate(question, mode, purpose="draft", temperature=temperature)
    if not await is_rejected(fast, 0) or rounds < 1:
        return Answer(fast, "fast")

    candidates = []
    for number in range(1, rounds + 1):
        candidates.append(await run_workflow(number))
        if not await is_rejected(candidates[-1], number):
            return Answer(candidates[-1], "slow")

    picks = BEST.findall(await ask(select_prompt.given(candidates=list(map(shown, candidates))), "select"))
    best = int(picks[-1]) if picks and 1 <= int(picks[-1]) <= rounds else rounds
    return Answer(candidates[best - 1], "selected")
