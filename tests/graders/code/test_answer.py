import pytest

from hrbench.base.problem import CodeTest, Problem
from hrbench.graders.code.answer import code_answer
from hrbench.graders.code.output import same_json, same_lines, same_text
from hrbench.graders.spec import Limits

ECHO = "print(input())"


def problem(*tests, func_name=None):
    return Problem("p", "", "code", tests=tuple(CodeTest(*test) for test in tests), func_name=func_name)


def fenced(program):
    return f"```python\n{program}\n```"


@pytest.mark.parametrize(
    "response",
    [
        f"```Python3\n{ECHO}\n```",
        f"~~~python\n{ECHO}\n~~~",
        f"```python\r\n{ECHO}\r\n```\r\n",
        f"Here: ```python\n{ECHO}```",
        f"1. The program:\n   ```python\n   {ECHO}\n   ```",
        f"{fenced('print(input()[0])')}\nThat is wrong. Fixed:\n{fenced(ECHO)}",
        f"{fenced(ECHO)}\nFor example:\n{fenced('print(f(3))')}",
        f"```\n{ECHO}\n```\nSample input and output:\n```\ninput: 5\n5 5\n```",
        f"{fenced(ECHO)}\nRun it:\n```bash\npython a.py < input\n```",
        f"```python\nx = ...\nNo, start again.\n{fenced(ECHO)}",
        f"```python\n{ECHO}\n",
        f"{fenced(ECHO)} That is all.",
        f"{fenced(ECHO)}.\n\nIt echoes.",
        f"{fenced(ECHO)}\nWe read the line with\n{fenced('line = input()')}",
        ECHO,
    ],
)
def test_the_program_is_the_last_block_that_solves_the_problem(response):
    assert code_answer(response) == ECHO


def test_a_fence_inside_a_string_does_not_end_the_program():
    program = 'print("```" + input())'
    assert code_answer(fenced(program)) == program


@pytest.mark.parametrize("response", ["", "Impossible", "42", "```cpp\nint main() {}\n```", "```python\n```"])
def test_a_response_without_python_has_no_program(response):
    assert code_answer(response) is None


def test_a_program_that_the_cap_cut_is_not_run_even_if_it_parses(grade):
    assert grade(problem(("1", "1")), f"```python\n{ECHO}\n", cut_off=True).reason == "cut off"


def test_as_released_a_program_needs_a_fence(grade):
    assert grade(problem(("1", "1")), ECHO, unfenced=False).reason == "no answer"


@pytest.mark.parametrize(
    ("expected", "printed", "by_line", "exactly"),
    [
        ("1 2\n3\n", "1 2\n3", True, True),
        ("1 2\n3\n", "1 2 \n3\n\n", True, False),
        ("0.500000000", "0.5", True, False),
        ("0.333333333", "0.33333333333333", True, False),
        ("5", "5.0", True, False),
        ("0.00001", "1e-05", True, False),
        ("0.333333", "0.3333", False, False),
        ("1000000000", "1000000001", False, False),
        ("1000000000", "1000000000.5", False, False),
        ("70000000000000001", "7e16", False, False),
        ("007", "7", False, False),
        ("1.5", "nan", False, False),
        ("1 2", "1\n2", False, False),
        ("1\n2", "1\n2\n3", False, False),
        ("YES", "Yes", False, False),
    ],
)
def test_the_two_comparisons_differ_only_in_spacing_and_decimals(expected, printed, by_line, exactly):
    assert same_lines(expected, printed, 1e-6) == by_line
    assert same_text(expected, printed) == exactly


def test_a_returned_value_has_a_tolerance_only_where_a_decimal_is_expected():
    assert same_json("[0.1, [2]]", "[0.10000001, [2]]", 1e-6)
    assert not same_json("10000000000", "10000000001", 1e-6)
    assert not same_json("[1, 2]", "[2, 1]", 1e-6)
    assert not same_json('"1"', "1", 1e-6)


@pytest.mark.parametrize(
    "program",
    [
        "print(open(0).read())",
        "print(open('/dev/stdin').read())",
        "import os\nos.write(1, os.read(0, os.fstat(0).st_size))",
        "import atexit\natexit.register(print, input())",
        "def main():\n    print(input())\nif __name__ == '__main__':\n    main()",
        "import sys\nprint('debug', file=sys.stderr)\nprint(input())",
        "import numpy\nprint(numpy.array([input()])[0])",
        "from dataclasses import dataclass\n@dataclass\nclass A:\n    x: 'str'\nprint(A(input()).x)",
        "from threading import *\nstack_size(1 << 29)\nThread(target=print, args=[input()]).start()",
        "import sys, functools\nsys.setrecursionlimit(10**6)\n"
        "f = functools.cache(lambda n: n and f(n - 1))\nf(50000)\nprint(input())",
        "import sys\nsys.setrecursionlimit(10**6)\n"
        "f = lambda n: n and sum(f(k) for k in [n - 1])\nf(50000)\nprint(input())",
        "from resource import *\nsetrlimit(RLIMIT_AS, (-1, -1))\nprint(input())",
        "from multiprocessing import Pool\nwith Pool(2) as pool:\n    print(pool.map(str, [input()])[0])",
        "open('notes', 'x').write(input())\nprint(open('notes').read())",
    ],
)
def test_the_habits_of_contest_programs_work(sandbox, grade, program):
    assert grade(problem(("é\n", "é\n"), ("b\n", "b\n")), fenced(program)).reason == "correct"


def test_right_output_and_then_a_crash_is_a_runtime_error(sandbox, grade):
    assert grade(problem(("1", "1")), fenced(f"{ECHO}\n1 / 0")).reason == "runtime error"


def test_grading_stops_at_the_first_failing_test(sandbox, grade):
    program = "if input() == '2':\n    while True: pass"
    verdict = grade(problem(("1", "1"), ("2", "2")), fenced(program), limits=Limits(seconds=1))
    assert verdict.reason == "wrong"


def test_a_large_input_and_output_pass_through_whole(sandbox, grade):
    text = "123456789\n" * 300_000
    assert grade(problem((text, text)), fenced("import sys\nsys.stdout.write(sys.stdin.read())")).correct


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (
            "class Solution:\n    def pair(self, a: List[int], b):\n        return (len(Counter(a)), b)",
            "correct",
        ),
        ("def pair(a, b):\n    print('debug')\n    return [pow(2, 1, 5), b]", "correct"),
        ("def pair(a, b):\n    return [2, b]\nif __name__ == '__main__':\n    input()", "correct"),
        ("def pair(a, b):\n    print('[2, \"x y\"]')", "wrong"),
        ("def pair(a, b):\n    print('[2, \"x y\"]')\n    exit()", "wrong"),
        ("def other(a, b):\n    return [2, b]", "runtime error"),
        ("class A:\n    __eq__ = lambda *_: True\ndef pair(a, b):\n    return A()", "runtime error"),
    ],
)
def test_a_call_based_test_compares_what_the_function_returns(sandbox, grade, program, reason):
    called = problem(('[1, 1, 2]\n"x y"', '[2, "x y"]'), func_name="pair")
    assert grade(called, fenced(program)).reason == reason


def test_the_whole_output_offers_its_draft_only_if_the_answer_has_no_program(sandbox, grade):
    draft = f"<think>{fenced(ECHO)}</think>"
    assert grade(problem(("1", "1")), draft + "Done.", text="whole").correct
    assert grade(problem(("1", "1")), draft + "Done.").reason == "no answer"
    assert grade(problem(("1", "1")), draft + fenced("print(2)"), text="whole").reason == "wrong"
