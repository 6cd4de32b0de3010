"""The decoding of MixReasoning, as in its first version (arXiv:2510.06052v1)."""

from hrbench.api import Answer, Mode, Model, Question, RunError


async def switch_by_entropy(
    question: Question,
    detailed: Model,
    concise: Model,
    *,
    window: int,
    upper: float,
    lower: float,
    mode: Mode = Mode.THINK,
) -> Answer:
    """Write concisely, a window at a time, and judge each window by its most uncertain token.

    Above `upper` a concise window is rolled back and written again in detail. Below `lower` a detailed
    one hands back. The gap between the two keeps the mode from flickering.
    """
    if window < 1 or lower > upper:
        raise RunError("parameters: `window` must be at least 1, and `lower` at most `upper`.")
    reply = concise.start(question, mode)
    in_detail = mixed = False
    while not reply.ended:
        writer, purpose = (detailed, "solve") if in_detail else (concise, "draft")
        longer = await writer.resume(reply, purpose=purpose, max_tokens=window, scored=True)
        if longer.length == reply.length:
            return Answer(longer, "mixed" if mixed else "concise")
        if longer.entropies is None:
            raise RunError("a window came without log-probabilities, so its entropy is unknown.")
        peak = max(longer.entropies)
        if not in_detail and peak > upper:
            in_detail = mixed = True
        else:
            reply, in_detail = longer, in_detail and peak >= lower
    return Answer(reply, "mixed" if mixed else "concise")
