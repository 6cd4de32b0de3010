import pytest

from hrbench.base.problem import Problem
from hrbench.domains.rules import extract_answer
from hrbench.graders.math.answer import math_answer


def problem(gold):
    return Problem("p", "", "math", gold)


def pairs(table):
    return [tuple(side.strip() for side in line.split("::")) for line in table.strip().splitlines()]


EQUAL = r"""
900,000,000 :: 900000000
10,\!080 :: 10080
1000 :: 1\,000
1000000 :: 10^6
1024 :: 2^{10}
120 :: 5!
\frac{1}{2} :: 0.5
0.5 :: .50
\frac{1}{3} :: 0.333333
-\frac{3}{4} :: \dfrac{-3}{4}
\frac{2}{3} :: \frac{4}{6}
\frac{9}{5} :: 1\frac{4}{5}
\frac{3}{2} :: 1 1/2
\frac{3}{2} :: 1½
-5 :: \N{MINUS SIGN}5
5 :: +5
5 :: 5.0
0.00001 :: 1e-5
0.00003 :: 3 \times 10^{-5}
2\sqrt{3} :: \sqrt{12}
2\sqrt{3} :: 2√3
2\sqrt{3} :: 2*sqrt(3)
\sqrt2 :: \sqrt{2} \approx 1.41
\sqrt{2}+1 :: \frac{1}{\sqrt{2}-1}
0 :: \sqrt{8} - 2\sqrt{2}
\frac{\pi}{2} :: π/2
\frac{\pi}{2} :: \frac12\pi
3^{-40} :: \frac{1}{3^{40}}
\ln 8 :: 3\ln 2
90^\circ :: 90
336^\circ :: 336 \text{ degrees}
45 :: 45°
\$18.90 :: 18.9
15\mbox{ cm}^2 :: 15
15 :: 15 \text{ square centimeters}
15 \text{ cm} :: 15 \, \mathrm{centimeters}
12 :: 12 apples
12 :: 12^{\text{th}}
25\% :: 25
25 :: 25\%
32.8\% :: \frac{41}{125}
52_8 :: 52_{8}
52_8 :: 52
52_8 :: (52)_8
\begin{pmatrix} 1/5 \\ -3 \end{pmatrix} :: \begin{pmatrix} \frac15 \\[4pt] -3 \end{pmatrix}
\text{(C)} :: C
\text{(C)} :: \textbf{(C)}
\text{Evelyn} :: evelyn
\text{east} :: \text{East}
7 :: \text{7}
x^2+2x+1 :: (x+1)^2
a+b+c :: c + b + a
2+3i :: 3i+2
2i :: (1+i)^2
x=5 :: 5
y = 2x + 3 :: 2x+3
f(x)=2x :: f(t) = 2t
1,-2 :: -2, 1
1,-2 :: x = 1 \text{ or } x = -2
-2,-2 :: a=-2, b=-2
3, 5 :: 3 \text{ cm and } 5 \text{ cm}
3 \pm 2\sqrt{2} :: 3+2\sqrt2, 3-2\sqrt2
(1,200) :: (1, 200)
\left( 3, \frac{\pi}{2} \right) :: (3, \pi/2)
(-\infty, 0] :: x \le 0
x \in [-2,7] :: [-2, 7]
(2,3) :: \{x \mid 2 < x < 3\}
(-\infty,1)\cup(2,\infty) :: x<1 \text{ or } x>2
(-\infty,1)\cup(2,\infty) :: (2,\infty)\cup(-\infty,1)
\begin{pmatrix} -7 \\ 16 \\ 5 \end{pmatrix} :: (-7, 16, 5)
\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} :: \begin{bmatrix}1&2\\3&4\end{bmatrix}
\emptyset :: \varnothing
\infty :: +\infty
\frac{1}{6} :: 0.1\overline{6}
5 :: \color{red}{5}
5 :: \text{The answer is } 5
3 :: 3 \text{ months}
""".replace(r"\N{MINUS SIGN}", "\N{MINUS SIGN}")

DIFFERENT = r"""
3^{-40} :: 3^{-41}
\frac{1}{2^{99}} :: \frac{1}{2^{98}}
\frac{\pi}{10^{30}} :: \frac{\pi}{10^{31}}
0 :: 0.0000001
0 :: 10^{-30}
0.0000001 :: 0.0000002
(0, 10^{-20}) :: (0, 10^{-21})
2^{1000} :: 2^{1000}+1
1 :: 0.9999999
\frac{1}{3} :: 0.33
\sqrt{2} :: 1.41
\frac{1}{2} :: \frac{2}{1}
12 :: 1 2
12 :: 1, 2
100 :: 10
2 :: 2m
2 :: 2 c
2 :: 2\pi
2 :: 2i
2 :: 2\text{i}
2 :: 2 \text{ million}
5 :: 5!
5 :: 5^2
5 :: 5 \text{ or more}
5 :: \text{not } 5
5 :: x > 5
5 :: x \ne 5
5 :: \pm 5
5 :: 4 \text{ or } 5
5 :: 5 \text{ (or 6)}
5 :: (4, 5)
5 :: 4, 5
5 :: \text{4 or 5}
5 \text{ cm} :: 5 \text{ m}
4:30 \text{ p.m.} :: 4:30 \text{ a.m.}
52_8 :: 52_9
52_8 :: (52)_9
50\% :: 5
(1,2) :: (2,1)
(1,2,3) :: (3,2,1)
(1,2,3) :: \{1,2,3\}
\{1,2\} :: (1,2)
[1,2] :: (1,2)
[1,2) :: [1,2]
(1,200) :: 1200
1, 2, 3 :: 1, 2
x=1 :: y=1
x^2 :: x^3
x < 3 :: x \le 3
x < 3 :: x > 3
y = 2x + 3 :: y = 2x - 3
5x - 7y + 4 = 0 :: 0
f(x)=2x :: f(t) = 2x
\text{east} :: \text{seat}
east :: seat
\text{(C)} :: \text{(B)}
\infty :: -\infty
\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} :: \begin{pmatrix} 1 & 3 \\ 2 & 4 \end{pmatrix}
1 :: \frac{0}{0}
1:-2:1 :: 2:-1:-1
0.1234562 :: 0.1234561
2 :: 2 sinx
3 :: 3 \text{ fourths}
1,2,3 :: 1,2,3,\ldots
f(x) :: f'(x)
1 :: \frac{1}{
0 :: \text{no solution}
"""


@pytest.mark.parametrize(("gold", "answer"), pairs(EQUAL))
def test_another_way_to_write_the_gold_answer_is_correct(grade, gold, answer):
    assert grade(problem(gold), rf"So $\boxed{{{answer}}}$.").reason == "correct"


@pytest.mark.parametrize(("gold", "answer"), pairs(DIFFERENT))
def test_an_answer_that_only_looks_like_the_gold_is_not_accepted(grade, gold, answer):
    assert not grade(problem(gold), rf"So $\boxed{{{answer}}}$.").correct


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"$\boxed 7$", "7"),
        (r"\fbox{7}", "7"),
        (r"\boxed{\boxed{7}}", "7"),
        (r"\boxed{\{1, 2\}}", r"\{1, 2\}"),
        (r"It is \boxed{7}. I put it in \boxed{} as asked.", "7"),
        (r"The roots are $\boxed{1}$ and $\boxed{-2}$.", "1, -2"),
        (r"Either $\boxed{3}$ or $\boxed{8}$.", "3, 8"),
        ("\\[\\boxed{3}\\]\n\\[\\boxed{8}\\]", "3, 8"),
        (r"\boxed{40}. Wait, that counts pairs twice. The final answer is 20.", "20"),
        (r"\boxed{40}. The final answer is confirmed by 2 checks.", "40"),
        (r"\boxed{12} again \boxed{12} again \boxed{1", "12"),
        (r"\boxed{40}. No, it is \boxed{2", None),
        ("The answer is 3.5.", "3.5"),
        ("The answer is 4. No: the answer is 6, as 2 + 4 shows.", "6"),
        ("**Final Answer:** $\\frac{1}{2}$", r"$\frac{1}{2}$"),
        ("### Answer\n\n42", "42"),
        ("Answer: **1,024** ways", "1,024"),
        ("The answer is x = 6.", "x = 6"),
        ("The answer is 3 or 8.", "3 or 8"),
        ("The answer is even.", "even"),
        ("The answer is not 5.", None),
        ("<answer>17</answer>", "17"),
        ('{"answer": "17"}', "17"),
        ("3 + 4 = 7\n#### 7", "7"),
        ("If the answer is 5, the sum is odd, so that cannot be.", None),
        ("42", "42"),
        (r"It could be \boxed{3}. Or it could be \boxed{8}.", "3, 8"),
        ("The answer is $18.", "$18"),
        ("Substitute $a =", None),
        ("\\boxed{27}\n### Final Answer\n$$", "27"),
        ("\\boxed{27}\n### Final Answer\n1. Add.\n2. Divide.", "27"),
        ("Each of the 3 boxes holds 4. So there are 12 apples in the 3 boxes.", "12"),
        ("Thus the area is $\\frac{9}{2}$.", r"$\frac{9}{2}$"),
        ("I cannot solve problem 5.", None),
        ("We multiply by 5 and then", None),
    ],
)
def test_the_final_answer_is_found_however_it_is_stated(text, answer):
    assert math_answer(text) == answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("**Answer:** After 3 years, she will have **$1,331**.", "$1,331"),
        ("**Final Answer:**\nThe 5 boxes weigh a total of 60 pounds.", "60"),
        ("Answer: There are 4 teams with 6 players each, so 24 players.", "24"),
        ("Answer: The sum of the 3 roots is 7.", "7"),
        ("Answer: There are 10 ways to choose 2 of 5.", "10"),
        ("Answer: The maximum is 9, reached when x is 3.", "9"),
        ("Answer: 24 players, since each team has 6.", "24"),
        ("The answer is about 12 hours, which is 720 minutes.", "12"),
        ("So she earns **60** dollars, and each day is worth 12.", "60"),
        ("答\uff1a3小时后两车相距150千米。", "150"),
        ("答案\uff1a24种\uff0c其中6种是红色的。", "24"),
        ("The answer is x² - 4x + 3.", "x² - 4x + 3"),
        ("The answer is 24 m².", "24"),
        ("Answer: Tom needs **12** tiles for **3** rooms.", "12"),
        ("Thus the sum of all $n$ such that $12/n$ is whole is 0.", "0"),
        ("So, 3 tickets cost 12 dollars.", None),
    ],
)
def test_a_sentence_with_several_numbers_gives_the_one_that_it_is_about(text, answer):
    assert math_answer(text) == answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"There are \boxed{120}. If rotations count as one, the answer is $\boxed{24}$.", "120"),
        (r"The area is \boxed{50}. (With a smaller radius it would be \boxed{48}.)", "50"),
        (r"\boxed{10}. Wait. If zero is included, the answer is \boxed{11}.", "11"),
        (r"Each costs \boxed{4}. If he buys three, he pays \boxed{12}.", "12"),
        (r"For n = 1 we get \boxed{4}. For n = 5 the answer is \boxed{12}.", "12"),
        (r"The side is \boxed{5}. Then the answer would be \boxed{25}.", "25"),
        (r"The side is \boxed{5}. If we square it, the answer is \boxed{25}.", "25"),
        (r"If the die is fair, the answer is \boxed{12}.", "12"),
        (r"It is $\boxed{2\sqrt{3}}$ (approximately $\boxed{3.46}$).", r"2\sqrt{3}"),
        (r"$\boxed{\sqrt{2}} \approx \boxed{1.414}$", r"\sqrt{2}"),
        (r"$\boxed{41.7} \approx \boxed{42}$", "42"),
    ],
)
def test_a_box_in_an_afterthought_does_not_replace_the_answer(text, answer):
    assert math_answer(text) == answer


def test_a_stated_value_that_the_cap_may_have_cut_short_is_no_answer():
    assert math_answer("The final answer is 1", cut_off=True) is None
    assert math_answer("The answer is 12. The answer is 1", cut_off=True) == "12"
    assert math_answer("The answer is 12, because 3 * 4 is 12", cut_off=True) == "12"


def test_reasoning_that_was_cut_off_counts_only_when_the_whole_output_is_graded(grade):
    response = r"<think>It may be \boxed{7}, but let me"
    assert grade(problem("7"), response).reason == "cut off"
    assert grade(problem("7"), response, text="whole").reason == "correct"


def test_the_last_number_of_a_cut_off_text_is_no_answer(grade):
    assert grade(problem("7"), "So the first term is 7.", cut_off=True).reason == "cut off"


def test_model_text_is_not_run_as_python(grade, tmp_path):
    code = f"__import__('os').mkdir('{tmp_path}/ran')"
    for answer in (code, rf"\text{{{code}}}", rf"1 + \operatorname{{{code}}}(2)", rf"x_{{\text{{{code}}}}}"):
        assert not grade(problem("x + 1"), rf"\boxed{{{answer}}}").correct
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "piece", ["\\boxed{", "answer is ", "$", "\\(", " ", "`", "\n", "_", "{", "\\", ". ", "<think>", "若"]
)
@pytest.mark.parametrize("domain", ["math", "choice", "code"])
def test_an_answer_is_found_after_a_loop_that_would_stall_a_quadratic_pattern(domain, piece):
    ending, answer = {
        "math": (r"\boxed{7}", "7"),
        "choice": ("Answer: B", "B"),
        "code": ("```python\nprint(input())\n```", "print(input())"),
    }[domain]
    assert extract_answer(f"{piece * (200_000 // len(piece))}x ``x`.\n\n{ending}", domain) == answer


def test_a_vote_for_a_box_of_any_depth_or_length_is_read():
    assert extract_answer("\\boxed{" * 50_000 + "7" + "}" * 50_000, "math") == "7"
    assert extract_answer(f"\\boxed{{{'1' * 200_000}}}", "math") == "1" * 200_000


def test_votes_for_the_same_number_are_counted_together():
    votes = {extract_answer(rf"\boxed{{{answer}}}", "math") for answer in ("0.5", r"\dfrac12", "2/4")}
    assert votes == {"1/2"}
