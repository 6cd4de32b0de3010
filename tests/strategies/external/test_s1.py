import pytest

from tests.scripted import scripted_model


def thoughts(prompt):
    return prompt.partition("[assistant]")[2]


def test_of_twenty_wanted_tokens_a_cap_of_eight_keeps_eight_then_the_marker_and_the_cue(run):
    model, _, calls = scripted_model(["abcdefghijklmnopqrst</think>no", " 4"])
    answer = run("s1_budget_low", model, budget=8)
    assert answer.reply.text == "abcdefgh</think>Final Answer: 4"
    assert answer.decision == "forced"
    assert [call.tokens for call in calls] == [8, 3]


def test_two_extensions_give_three_segments_two_waits_and_one_end_marker(run):
    model, _, calls = scripted_model(["one.</think>1", " two.</think>2", " three.</think>3", "4"])
    answer = run("s1_budget_low", model, extensions=2)
    assert answer.reply.text == "one.Wait two.Wait three.</think>4"
    assert answer.decision == "extended"
    # The refused markers were generated and are charged; the inserted words were not.
    assert [call.tokens for call in calls] == [12, 13, 15, 2]


@pytest.mark.parametrize("extensions", [0, 1, 6])
def test_the_reasoning_never_exceeds_the_budget(run, family, extensions):
    markers = family["markers"]

    def script(prompt, request):
        if request.stop:
            return "x" * 9 + markers.close
        return "4" if markers.closing in prompt else markers.closing.partition(markers.close)[2] + "4"

    for budget in range(80):
        model, engine, _ = scripted_model(script, **family)
        answer = run("s1_budget_low", model, budget=budget, extensions=extensions, cue="")
        opening = thoughts(engine.prompts[0]).partition(markers.close)[0]
        assert opening.strip() == markers.open
        assert len(answer.reply.reasoning) <= budget
        assert answer.reply.answer == "4"


def test_a_wait_that_would_use_up_the_budget_is_not_inserted(run):
    model, _, _ = scripted_model(["abc</think>", "4"])
    answer = run("s1_budget_low", model, budget=12, extension="Wait a moment")
    assert (answer.reply.text, answer.decision) == ("abc</think>4", "think")


def test_a_turn_that_ends_in_mid_thought_is_extended_and_then_closed(run):
    model, _, _ = scripted_model(["one.", " two.", " 4"])
    assert run("s1_budget_low", model).reply.text == "one.Wait two.</think>Final Answer: 4"


def test_a_budget_above_the_reply_cap_leaves_the_reply_cut_off_with_no_answer(run):
    model, _, _ = scripted_model(["x" * 99], max_tokens=20)
    answer = run("s1_budget_low", model)
    assert (answer.decision, answer.reply.cut_off, answer.reply.answer) == ("cut_off", True, "")
