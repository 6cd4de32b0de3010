import pytest

from hrbench.api import Question, RunError
from tests.scripted import scripted_model

CUE = "\n\n**Final Answer**\n\\boxed"


def thinker(probes, thought=100):
    """Thinks for so many tokens, and answers the nth probe with the nth text."""

    def script(prompt, _):
        written = prompt.partition("<think>")[2]
        if prompt.endswith(CUE):
            return probes[written.count("x") // 10 - 1]
        return ("x" * thought + "</think>\\boxed{9}")[len(written) :]

    return script


@pytest.mark.parametrize(
    ("probes", "thought"),
    [
        (["{4}"] * 3, 30),
        (["{3}", "{4}", "{4}", "{4}"], 40),
        (["{4}", "{4} Wait,", "{4}", "{4}", "{4} Nothing more."], 50),
        (["{4}", "{4", "{4}", "{4}", "{4}"], 50),
    ],
)
def test_thinking_ends_once_three_sure_probes_in_a_row_agree(run, probes, thought):
    model, _, calls = scripted_model(thinker(probes))
    answer = run("dynasor", model, interval=10)
    assert (answer.reply.text, answer.decision) == ("x" * thought + "</think>\\boxed{4}", "early_exit")
    assert [call.purpose for call in calls] == ["solve", "probe"] * len(probes)


def test_probes_that_never_agree_leave_the_whole_thought(run):
    model, _, calls = scripted_model(thinker(["{1}", "{}", "{}", "{}"], thought=45))
    answer = run("dynasor", model, interval=10)
    assert (answer.reply.text, answer.decision) == ("x" * 45 + "</think>\\boxed{9}", "think")
    assert sum(call.tokens for call in calls if call.purpose == "solve") == 45 + 8 + 9 + 1


def test_the_cap_ends_the_probing_and_a_program_gets_none(run):
    model, _, _ = scripted_model(thinker(["{1}", "{2}"]), max_tokens=25)
    assert run("dynasor", model, interval=10).reply.cut_off
    model, _, calls = scripted_model(thinker([]))
    assert run("dynasor", model, interval=10, question=Question("Sort.", "code")).decision == "think"
    assert len(calls) == 1


def test_an_interval_of_nothing_is_refused(run):
    with pytest.raises(RunError, match="must be above 0"):
        run("dynasor", scripted_model([])[0], interval=0)
