"""Writes a method, sweeps it on the miniature model, reads a mistake, and compares it with Routing."""

import math

from hrbench import run
from hrbench.api import Answer, Mode, Model, Question


async def think_if_unsure(question: Question, model: Model, *, confidence: float = 0.9) -> Answer:
    """Keep a direct answer if the model gave it at least this probability, and think otherwise."""
    draft = await model.resume(model.start(question, Mode.NO_THINK), purpose="draft", scored=True)
    if math.exp(sum(draft.logprobs)) >= confidence:
        return Answer(draft, decision="no_think")
    return Answer(await model.generate(question, Mode.THINK), decision="escalated")


results = run(
    "scratch",
    models="miniature",
    datasets="mini_math",
    methods=["full_think", "no_think", "routing", think_if_unsure],
    sweep={"confidence": [0.2, 0.5, 0.9]},
    limit=100,
)
print(results.runs[["method", "accuracy", "tokens"]])

# The first mistake of the boldest setting: a wrong draft that it kept.
mistakes = results.problems.query("method == 'think_if_unsure[confidence=0.2]' and not correct")
results.show(methods="think_if_unsure[confidence=0.2]", problems=mistakes["problem_id"].iloc[0])

results.compare(baseline="routing")
