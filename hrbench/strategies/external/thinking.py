"""The start of a reply whose reasoning a strategy will steer."""

from hrbench.api import Mode, Model, Question, Reply


def start_thinking(question: Question, model: Model, mode: Mode) -> Reply:
    """Starts a reply just inside the reasoning, whether the prompt or the model would open it."""
    reply = model.start(question, mode)
    if reply.thinking:
        return reply
    return model.before(model.end_thinking(reply), model.end_of_thinking)
