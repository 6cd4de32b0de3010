"""Routing: one short call picks the mode, and a second one solves."""

import json

from hrbench.errors import RunError
from hrbench.models.handle import Model
from hrbench.models.modes import Mode
from hrbench.models.prompts import Prompt, Question, RouterReply
from hrbench.strategies.answer import Answer
from hrbench.strategies.json_replies import first_object


async def route(
    question: Question,
    router: Model,
    solver: Model,
    *,
    router_prompt: Prompt,
    solver_prompt: Prompt,
    router_tokens: int = 256,
    router_temperature: float | None = None,
    default_budget: int = 4096,
) -> Answer:
    """Lets the router choose a mode, in which the solver then answers. The default limits are HRBench's."""
    verdict = await router.generate(
        question,
        Mode.NO_THINK,
        router_prompt,
        purpose="route",
        max_tokens=router_tokens,
        temperature=router_temperature,
    )
    mode = read_choice(verdict.answer, reply_form(router_prompt), default_budget)
    return Answer(await solver.generate(question, mode, solver_prompt), decision=mode.name)


def read_choice(text: str, form: RouterReply, default_budget: int) -> Mode:
    """Parses the router's reply. As in HRBench, anything but an offered choice means thinking."""
    reply = first_object(text)
    value = reply.get(form.field)
    name = form.choices.get(value, Mode.THINK.name) if isinstance(value, str) else Mode.THINK.name
    if name != "budget":
        return Mode(name)
    budget = reply.get("budget")
    return Mode.within(budget if type(budget) is int and budget > 0 else default_budget)


def write_choice(mode: Mode, form: RouterReply) -> str:
    """The reply that `read_choice` reads as `mode`."""
    value = next(value for value, name in form.choices.items() if name == mode.name)
    return json.dumps({form.field: value} | ({"budget": mode.budget} if form.budgets else {}))


def offered_modes(form: RouterReply) -> list[Mode]:
    return [Mode(name) for name in form.choices.values() if name != "budget"] + list(
        map(Mode.within, form.budgets)
    )


def reply_form(prompt: Prompt) -> RouterReply:
    if not prompt.reply:
        raise RunError(f"prompt {prompt.id}: reply: missing. A router's prompt says what JSON it asks for.")
    return prompt.reply
