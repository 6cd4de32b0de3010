import pytest

from tests.scripted import scripted_model


def solver(drafts, thought, forced):
    """`forced` has the answer after a thought that was ended at each length."""

    def script(prompt, request):
        written = prompt.partition("<think>")[2]
        if written == "</think>":
            return f"\\boxed{{{drafts[request.sample] if request.sampling.temperature else 'last'}}}"
        if written.endswith("</think>"):
            return f"\\boxed{{{forced[written.count('x')]}}}"
        return ("x" * thought + "</think>\\boxed{own}")[len(written) :]

    return script


@pytest.mark.parametrize(
    ("drafts", "thought", "forced", "decision", "box"),
    [
        ("44", 99, {}, "no_think", "4"),
        ("45", 5, {}, "escalated", "own"),
        ("45", 99, {20: "4"}, "escalated", "4"),
        ("45", 25, {20: "5"}, "escalated", "own"),
        ("45", 99, {20: "6", 40: "4"}, "escalated", "4"),
        ("45", 99, {20: "6", 40: "5"}, "escalated", "last"),
        (["", ""], 99, {20: "", 40: ""}, "escalated", "last"),
    ],
)
def test_each_step_of_the_ladder(run, drafts, thought, forced, decision, box):
    model, _, _ = scripted_model(solver(drafts, thought, forced))
    answer = run("dart", model, budgets=[20, 40])
    assert (answer.decision, answer.reply.answer) == (decision, f"\\boxed{{{box}}}")
