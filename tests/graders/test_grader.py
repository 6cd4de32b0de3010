import asyncio
import subprocess
import sys

import psutil
import pytest

from hrbench.base.problem import CodeTest, Problem
from hrbench.domains.grader import Grader
from hrbench.errors import RunError
from hrbench.graders.grade import Output
from hrbench.graders.markers import split_response
from hrbench.graders.spec import GradingSpec

SPEC = GradingSpec()
TOWER = "9^{9^{9^{9}}}"


def math(answer, gold="4"):
    text = rf"\boxed{{{answer}}}"
    return Problem("p", "", "math", gold), Output(text, text, cut_off=False)


def children():
    return set(psutil.Process().children())


@pytest.mark.parametrize(
    ("response", "answer", "cut_off"),
    [
        ("plain", "plain", False),
        ("<think>a</think>b<|im_end|>", "b", False),
        ("a</think>b", "b", False),
        ("<think>a</think>b</think>c", "c", False),
        ("<think>a", "", True),
        ("<think>a</think><think>b", "", True),
        ("<seed:think>a</seed:think>b<seed:eos>", "b", False),
        ("<seed:think>a", "", True),
        (
            "<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>b<|return|>",
            "b",
            False,
        ),
        ("<|channel|>analysis<|message|>a", "", True),
        ("analysisWe add.assistantfinalb", "b", False),
        ("<|channel>thought\na<channel|>b", "b", False),
        ("◁think▷a◁/think▷b", "b", False),
    ],
)
def test_every_familys_reasoning_is_set_apart(response, answer, cut_off):
    output = split_response(response)
    assert (output.answer.strip(), output.whole, output.cut_off) == (answer, response, cut_off)


def test_an_answer_is_finished_if_the_cap_fell_in_reasoning_after_it():
    assert not split_response("<think>a</think>It is 7.<think>Or", cut_off=True).answer_cut_off
    assert split_response("<think>It is 7.</think>It is 7.", cut_off=True).answer_cut_off


def test_plain_answers_start_no_process():
    async def run():
        before = children()
        async with Grader(workers=8) as grader:
            grades = await asyncio.gather(*(grader.grade(*math(n), SPEC) for n in range(200)))
            assert children() <= before
        return [n for n, grade in enumerate(grades) if grade.correct]

    assert asyncio.run(run()) == [4]


def test_a_killed_math_worker_is_an_error_and_is_replaced():
    async def run():
        before = children()
        async with Grader() as grader:
            grading = asyncio.create_task(grader.grade(*math("2^2"), SPEC))
            while not (started := children() - before):
                await asyncio.sleep(0.005)
            started.pop().kill()
            with pytest.raises(RunError, match="math grading worker"):
                await grading
            assert (await grader.grade(*math("2^2"), SPEC)).correct
        assert children() <= before

    asyncio.run(run())


def test_leaving_the_grader_ends_the_work_in_hand():
    async def run():
        before = children()
        async with Grader() as grader:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(grader.grade(*math(TOWER), SPEC), 0.2)
        assert children() <= before

    asyncio.run(run())


def test_one_program_in_many_outputs_is_run_once(sandbox):
    # Run anew each time, it would pass about half of them.
    program = "```python\nimport os\nprint(os.urandom(1)[0] % 2)\n```"
    problem = Problem("p", "", "code", tests=(CodeTest("", "1"),))

    async def run():
        async with Grader(workers=4) as grader:
            outputs = [Output(f"Try {n}:\n{program}", "", False) for n in range(40)]
            return await asyncio.gather(*(grader.grade(problem, output, SPEC) for output in outputs))

    assert len(set(asyncio.run(run()))) == 1


def test_specs_extraction_and_the_command_import_nothing_heavy():
    program = (
        "import sys, hrbench.data.spec, hrbench.domains.rules, hrbench.cli.grade;"
        "print(*{'sympy', 'pandas', 'numpy', 'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
