"""A method of one's own: think only if two cheap answers disagree."""

import re

from hrbench.api import Answer, Mode, Model, Prompt, Question, Reply


async def second_opinion(
    question: Question, model: Model, *, draft_prompt: Prompt, fallback: Mode = Mode.THINK
) -> Answer:
    direct = await model.generate(question, Mode.NO_THINK, purpose="draft")
    drafted = await model.generate(question, Mode.NO_THINK, draft_prompt, purpose="check")
    if boxed(direct) and boxed(direct) == boxed(drafted):
        return Answer(drafted, decision="agreed")
    return Answer(await model.generate(question, fallback), decision="escalated")


def boxed(reply: Reply) -> list[str]:
    return re.findall(r"\\boxed\{(.*)\}", reply.answer)[-1:]
