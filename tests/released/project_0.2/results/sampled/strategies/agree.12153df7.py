from hrbench.api import Answer, Mode


async def agree(question, model):
    """Think only if two sampled answers without thinking differ."""
    first = await model.generate(question, Mode.NO_THINK, purpose="draft")
    second = await model.generate(question, Mode.NO_THINK, purpose="draft", sample=1)
    if first.answer == second.answer:
        return Answer(first, decision="no_think")
    return Answer(await model.generate(question, Mode.THINK), decision="escalated")
