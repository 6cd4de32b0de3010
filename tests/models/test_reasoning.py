import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrbench.graders.markers import Split, split_response
from hrbench.manifests.catalog import Catalog
from hrbench.models.spec import ModelSpec

MARKERS = {
    id: ModelSpec.from_manifest(Catalog().load("model", id, "test")).markers
    for id in ("qwen3.5-9b", "smollm3-3b", "seed-oss-36b", "gpt-oss-20b")
}
ANALYSIS = "<|channel|>analysis<|message|>"


@pytest.mark.parametrize(
    ("id", "opened", "text", "split"),
    [
        ("qwen3.5-9b", True, "2+2\n</think>\n\n4", Split("2+2", "4", False)),
        ("qwen3.5-9b", True, "so \\boxed{4}, but", Split("so \\boxed{4}, but", "", True)),
        ("qwen3.5-9b", True, "\n</think>\n\n4", Split("", "4", False)),
        ("qwen3.5-9b", False, "4", Split("", "4", False)),
        ("qwen3.5-9b", False, "The tag <think> opens it.", Split("", "The tag <think> opens it.", False)),
        ("smollm3-3b", False, "<think>\n2+2\n</think>\n4", Split("2+2", "4", False)),
        ("smollm3-3b", False, "<think>\n2+", Split("2+", "", True)),
        ("seed-oss-36b", False, "<seed:think>2+2</seed:think>4", Split("2+2", "4", False)),
        ("seed-oss-36b", False, "<seed:think>2+", Split("2+", "", True)),
        (
            "gpt-oss-20b",
            False,
            f"{ANALYSIS}2+2<|end|><|start|>assistant<|channel|>final<|message|>4",
            Split("2+2", "4", False),
        ),
        ("gpt-oss-20b", False, f"{ANALYSIS}2+", Split("2+", "", True)),
        ("gpt-oss-20b", False, f"{ANALYSIS}2+2<|end|><|start|>assistant", Split("2+2", "", False)),
        ("gpt-oss-20b", False, "<|channel|>final <|constrain|>json<|message|>{}", Split("", "{}", False)),
    ],
)
def test_reasoning_is_split_from_the_answer(id, opened, text, split):
    assert MARKERS[id].split(text, opened=opened) == split


WORDS = st.text(st.characters(exclude_characters="<"), max_size=30)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(list(MARKERS.values())), WORDS, WORDS, st.booleans(), st.data())
def test_no_cut_lets_reasoning_into_the_answer(markers, reasoning, answer, opened, data):
    start = "" if opened else markers.open
    text = start + reasoning + markers.closing + answer
    assert markers.split(text, opened=opened) == Split(reasoning.strip(), answer.strip(), False)
    cut = data.draw(st.integers(len(start), len(text)))
    assert answer.strip().startswith(markers.split(text[:cut], opened=opened).answer)


@pytest.mark.parametrize(
    ("text", "split"),
    [
        ("<think>a</think>7<think>b", Split("a\nb", "7", True)),
        ("<think>a</think>9<think>b</think>7", Split("a\nb", "7", False)),
        ("<think>a</think>7<think>b</think>Done.", Split("a\nb", "7\nDone.", False)),
        ("<think>a</think>9</think>7", Split("a\n9", "7", False)),
        ("<think>a</think>7\n</think>", Split("a", "7", False)),
        ("7\n<think>\n\n</think>", Split("", "7", False)),
        ("<think>a</think>s.strip('<think>')", Split("a", "s.strip('<think>')", False)),
        ("<think>a</think>```\nx = 1  # </think>\n```", Split("a", "```\nx = 1  # </think>\n```", False)),
    ],
)
def test_later_blocks_and_stray_markers(text, split):
    assert MARKERS["qwen3.5-9b"].split(text, opened=False) == split


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(["<think>", "</think>", "</", "think>", "\n", " ", "x", "7"])).map("".join))
def test_a_run_and_the_grade_command_split_alike(rest):
    split, output = (
        MARKERS["qwen3.5-9b"].split(f"so {rest}", opened=True),
        split_response(f"<think>so {rest}"),
    )
    assert (split.answer, split.thinking) == (output.answer, output.cut_off)
