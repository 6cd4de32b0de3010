"""The wording of everything the model writes."""

from tools.miniature.problems import MODULUS, Problem, Step

END = "<|end|>"
CLOSE_THINKING = "\n</think>\n\n"
WAIT = "Wait"
RECHECK = ", let me check: "
DOUBT = "But wait, I am not sure."

BOX = "\\boxed{"
PROGRAM = ("```python\nx = int(input())\nprint((", " * x + ", f") % {MODULUS})\n```")

ROUTES = {
    "think": '{"mode": "1", "budget": null}',
    "no_think": '{"mode": "2", "budget": null}',
    "budget": '{"mode": "3", "budget": 16}',
}
VERDICTS = {True: '{"correct": true}', False: '{"correct": false}'}
RATINGS = {True: '{"confidence": 0.9}', False: '{"confidence": 0.3}'}

PHRASES = (
    *(WAIT, RECHECK, DOUBT, BOX, *PROGRAM, "[[", "]]"),
    *(*ROUTES.values(), *VERDICTS.values(), *RATINGS.values()),
    # Untrained: these are for a fine-tune that marks easy and hard stretches of its reasoning.
    *("<easy>", "</easy>", "<hard>", "</hard>"),
)


def answer(problem: Problem, result: int) -> str:
    if problem.is_code:
        return f"{PROGRAM[0]}{problem.slope}{PROGRAM[1]}{result}{PROGRAM[2]}"
    return f"{BOX}{result}}}"


def line(before: int, step: Step, after: int, *, terse: bool) -> str:
    return f"{step}={after}" if terse else f"{before}{step}={after}"
