import pytest

from hrbench.api import RunError
from tests.scripted import Says, scripted_model

LOW, BETWEEN, HIGH = 0.1, 0.5, 0.9


def window(text, peak):
    return Says(text, entropies=[0.0, peak])


@pytest.fixture
def mix(run):
    def mix(detailed_script, concise_script, *, max_tokens=1000, **changes):
        detailed, engine, calls = scripted_model(detailed_script, max_tokens=max_tokens)
        concise, _, _ = scripted_model(concise_script, calls=calls, adapter="concise", max_tokens=max_tokens)
        return run("mixreasoning", detailed, concise, **{"window": 4} | changes), engine, calls

    return mix


def test_a_signal_between_the_thresholds_keeps_the_concise_mode(mix):
    answer, _, _ = mix([], [window("aaaa", BETWEEN), window("bbbb", 0.6), "c"])
    assert (answer.reply.text, answer.decision) == ("aaaabbbbc", "concise")


def test_an_uncertain_window_is_rolled_back_rewritten_in_detail_and_still_charged(mix):
    answer, engine, calls = mix([window("BBBB", LOW)], [window("aaaa", LOW), window("bbbb", HIGH), "c"])
    assert engine.prompts[0].endswith("<think>aaaa")
    assert (answer.reply.text, answer.decision) == ("aaaaBBBBc", "mixed")
    assert sum(call.tokens for call in calls) == answer.reply.length + 4


def test_the_detailed_mode_lasts_until_the_signal_is_below_the_lower_threshold_and_removes_nothing(mix):
    detailed = [window("AAAA", HIGH), window("BBBB", BETWEEN), window("CCCC", 0.4), window("DDDD", LOW)]
    answer, _, _ = mix(detailed, [window("aaaa", HIGH), "e"])
    assert answer.reply.text == "AAAABBBBCCCCDDDDe"


def test_an_uncertain_ending_is_rolled_back_too(mix):
    answer, _, _ = mix(["B"], [window("aaaa", LOW), window("bb", HIGH)])
    assert (answer.reply.text, answer.reply.ended) == ("aaaaB", True)


def test_a_reply_that_never_ends_is_cut_off_at_the_cap(mix):
    answer, _, _ = mix(lambda *_: window("DDDD", LOW), lambda *_: window("cccc", HIGH), max_tokens=10)
    assert (answer.reply.text, answer.reply.cut_off) == ("D" * 10, True)


@pytest.mark.parametrize("changes", [{"window": 0}, {"lower": 0.7}])
def test_an_empty_window_or_crossed_thresholds_are_refused(mix, changes):
    with pytest.raises(RunError, match="parameters"):
        mix([], [], **changes)
