"""S1's budget forcing (arXiv:2501.19393)."""

from hrbench.api import Answer, Mode, Model, Question
from hrbench.strategies.external.thinking import start_thinking


async def force_budget(
    question: Question,
    model: Model,
    *,
    budget: int,
    extensions: int = 1,
    extension: str = "Wait",
    cue: str = "Final Answer:",
    mode: Mode = Mode.THINK,
) -> Answer:
    """Refuse the end of thinking `extensions` times, and force it at `budget` tokens, insertions included."""
    reply = start_thinking(question, model, mode)
    limit, end = reply.length + budget, model.end_of_thinking
    refused = 0
    while True:
        reply = await model.resume(reply, max_tokens=limit - reply.length, stop=[end])
        if refused >= extensions or (reply.thinking and reply.cut_off):
            break
        # A model may also try to stop by ending its turn in mid-thought.
        extended = model.append(reply if reply.thinking else model.before(reply, end), extension)
        if extended.length >= min(limit, model.max_tokens):
            break
        reply, refused = extended, refused + 1

    if not reply.thinking:
        return Answer(await model.resume(reply), "extended" if refused else "think")
    if reply.length >= model.max_tokens:
        return Answer(reply, "cut_off")
    return Answer(await model.resume(model.append(model.end_thinking(reply), cue)), "forced")
