import pytest

from hrbench.base.problem import Problem
from hrbench.graders.choice.answer import choice_answer

OPTIONS = ("A photon", "2", "Vitamin A or D", "10 eV")


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("ANSWER: B", "B"),
        ("answer: b", "B"),
        ("Answer: $C$", "C"),
        ("Answer - C", "C"),
        ("Answer — C", "C"),
        ("The answer — A rather odd one — is still open.", None),
        ("Answer: ✅ C", "C"),
        ("**Answer:** → B", "B"),
        ("> **Answer:**\n> C", "C"),
        ("The answer is **(D)**, 10 eV.", "D"),
        ("The answer is option C.", "C"),
        ("The correct option is [B]", "B"),
        ("The answer to the question is therefore B.", "B"),
        ("The answer is A because charge is conserved.", "A"),
        ("The answer is A, and B is wrong.", "A"),
        ("The answer is B, not A or C.", "B"),
        ("The answer is B. Neither A or C fits.", "B"),
        ("Answer: B\nThe answer is a consequence of symmetry.", "B"),
        ("Answer: B\nIf the answer is C, energy is lost.", "B"),
        ("Answer: B\n\nAnswer A is wrong because of spin.", "B"),
        ("Answer: A\nOn reflection, I choose C.", "C"),
        ("Answer: A\nWait, that is wrong. The answer is C.", "C"),
        ("Answer: A\nNo. Actually, it's C.", "C"),
        ("Answer: I think it is C.", "C"),
        ("Option C is the correct answer.", "C"),
        ("A is wrong, so B is correct.", "B"),
        (r"\boxed{\text{(C)}}", "C"),
        (r"\boxed{\textbf{C. } 10 eV}", "C"),
        (r"So \boxed{A} fits best.", "A"),
        (r"Answer: B. Check: \boxed{E = mc^2}", "B"),
        (r"\boxed{\mathrm{D}}", "D"),
        ('{"answer": "D"}', "D"),
        ("<answer>D</answer>", "D"),
        ("(B)", "B"),
        ("**B.**", "B"),
        ("B) The spin flips.", "B"),
        ("B\n\nThe spin flips.", "B"),
        ("The spin flips.\n\n**B**", "B"),
        ("X is -3, which corresponds to option D.", "D"),
        ("Answer: J", "J"),
        ("Option B", "B"),
        ("My choice is B.", "B"),
        ("Therefore, (C).", "C"),
        ("The answer is A only.", "A"),
        ("A is wrong so the answer is B.", "B"),
        ("It is not A; the answer is B", "B"),
        ("Answer: B\nI don't think the answer is C.", "B"),
        ("The answer is A. Wait, no. B is right.", "B"),
        ("The answer is D. Statement A is correct. So are the others.", "D"),
        ("Answer: D\nSorry, I meant C.", "C"),
        ("Answer: A\nOption C is the correct answer only if the mass is zero.", "A"),
        ("Answer: A\nOption C is the answer you get by forgetting the half.", "A"),
        ("The answer is A. The answer is C only if the gas is ideal.", "A"),
        ("The answer is A. Should the gas be hot, the answer is D.", "A"),
        ("I'd go with D. The second best answer is B.", "D"),
        ("The answer is A. The next closest option is C.", "A"),
        ("Answer: B. Another plausible answer is C.", "B"),
        ("The next best option fails, so the answer is B.", "B"),
        ("The next best step is option C.", "C"),
        ("The answer is C if the gas is ideal.", "C"),
        ("The answer is not A, as one might expect, but C.", "C"),
        ("Only D conserves parity, making D the correct choice.", "D"),
    ],
)
def test_the_last_stated_choice_counts(text, letter):
    assert choice_answer(text) == letter


@pytest.mark.parametrize(
    "text",
    [
        "Answer: A/B",
        "Answer: A, B",
        "Answer: A, B, C, D",
        "Answer: A and C",
        "Answer: AB",
        "The answer is either (A) or (B).",
        "The answer is A (a photon) or maybe B.",
        r"\boxed{A} or \boxed{B}",
        r"\boxed{A, B}",
        r"\boxed{A \text{ or } B}",
        "Answer: A\nActually the answer is A or C.",
        "Answer: A\nOn reflection the answer is none of these.",
        "A or B is correct.",
        "The answer is not A.",
        "The answer is A little unclear.",
        "Answer: I do not know.",
        "The answer is D-glucose.",
        "A photon has no mass.",
        "A) one\nB) two\nC) three\nD) four",
        "I cannot tell.",
    ],
)
def test_a_hedge_or_a_stray_letter_is_no_answer(text):
    assert choice_answer(text) is None


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("The answer is 10 eV.", "D"),
        (r"\boxed{10\ \text{eV}}", "D"),
        ("10 eV", "D"),
        ("Answer: C) Vitamin A or D", "C"),
        ("Answer: 2", "B"),
        ("Answer: E", None),
        ("Answer: (1)", None),
    ],
)
def test_an_option_may_be_named_by_its_text(text, letter):
    assert choice_answer(text, OPTIONS) == letter


@pytest.mark.parametrize(
    ("text", "letter"),
    [("Answer: (1)", "A"), (r"\boxed{3}", "C"), ("Answer: A", "A"), ("Answer: (1) or (2)", None), ("4", "D")],
)
def test_numbered_options_are_chosen_by_number_or_by_letter(text, letter):
    assert choice_answer(text, OPTIONS, numbered=True) == letter


def test_a_number_that_is_an_options_text_means_that_option_unless_it_is_in_brackets():
    options = ("3", "7", "1", "9")
    assert choice_answer("Answer: 3", options, numbered=True) == "A"
    assert choice_answer("Answer: (3)", options, numbered=True) == "C"


def test_each_verdict_has_its_reason(grade):
    problem = Problem("p", "", "choice", "B", OPTIONS)
    responses = ["Answer: B", "Answer: C", "Answer: B or C", "<think>Answer: B"]
    assert [grade(problem, each).reason for each in responses] == ["correct", "wrong", "no answer", "cut off"]
