"""The final answer of a text. Nothing here sees the gold answer or imports anything heavy."""

from collections.abc import Sequence

from hrbench.base.problem import Domain, Problem
from hrbench.graders.choice.answer import choice_answer
from hrbench.graders.code.answer import code_answer
from hrbench.graders.grade import Output
from hrbench.graders.markers import without_markers, without_special_tokens
from hrbench.graders.math.answer import math_answer
from hrbench.graders.math.notation import ANSWER_LENGTH, canonical, read_notation
from hrbench.graders.spec import GradingSpec


def extract_answer(text: str, domain: Domain, options: Sequence[str] = ()) -> str | None:
    """The answer in the text after the reasoning, normalised for voting so that 0.5 equals 1/2."""
    text = without_special_tokens(text)
    match domain:
        case "math":
            answer = math_answer(text)
            readable = answer and len(answer) <= ANSWER_LENGTH
            return canonical(read_notation(answer or "").value) if readable else answer
        case "choice":
            # A vote does not know how the options were labelled, and a lettered question gets no "(2)".
            return choice_answer(text, options, numbered=True)
        case "code":
            return code_answer(text)


def graded_answer(problem: Problem, output: Output, spec: GradingSpec) -> str | None:
    """The answer to grade, spelled as the output gives it."""
    whole = spec.text == "whole"
    answer = without_special_tokens(output.answer)
    text = without_markers(output.whole) if whole else answer
    cut_off = output.cut_off if whole else output.answer_cut_off
    match problem.domain:
        case "math":
            return math_answer(text, cut_off=cut_off)
        case "choice":
            return choice_answer(text, problem.options, numbered=problem.numbered, cut_off=cut_off)
        case "code":
            # As in the authors' grader, a program after the reasoning comes before any inside it.
            programs = (
                code_answer(part, problem.func_name, cut_off=cut_off, unfenced=spec.unfenced)
                for part in ([answer, text] if whole else [text])
            )
            return next(filter(None, programs), None)
