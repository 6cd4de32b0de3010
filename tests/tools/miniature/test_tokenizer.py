import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from hrbench.base.paths import MANIFESTS
from tools.miniature.prompts import Prompts
from tools.miniature.tokenizer import CHAT_TEMPLATE, build_tokenizer

FOLDER = MANIFESTS / "models" / "miniature"
PROMPTS = Prompts(MANIFESTS / "models" / "miniature.yaml")
TOKENIZER = Tokenizer.from_file(str(FOLDER / "tokenizer.json"))
PIECES = st.sampled_from(["<think>", "</think>", "<|end|>", "\\boxed{", "Wait", "12", "128", "\n", " "])


def encode(text):
    return TOKENIZER.encode(text, add_special_tokens=False).ids


def test_the_checkpoint_was_built_from_the_prompts_in_the_manifest_and_the_present_template():
    assert build_tokenizer(PROMPTS.phrases).get_vocab() == TOKENIZER.get_vocab()
    assert (FOLDER / "chat_template.jinja").read_text() == CHAT_TEMPLATE


@given(st.lists(st.text() | PIECES).map("".join))
def test_any_text_survives_encoding(text):
    assert TOKENIZER.decode(encode(text), skip_special_tokens=False) == text


@given(st.lists(st.text(st.characters(codec="ascii")) | PIECES))
def test_joined_ids_decode_to_the_joined_texts(texts):
    ids = [token for text in texts for token in encode(text)]
    assert TOKENIZER.decode(ids, skip_special_tokens=False) == "".join(texts)


@pytest.mark.parametrize("text", ["7", "20", "64", "Wait", "\\boxed{", "</think>", "<easy>", "</hard>"])
def test_numbers_and_markers_are_single_tokens(text):
    assert len(encode(text)) == 1


@pytest.mark.parametrize("prompt", ["plain", "choose_depth"])
def test_the_no_think_prompt_is_the_think_prompt_plus_the_tokens_of_an_empty_block(prompt):
    think, no_think = (PROMPTS.render(prompt, think=think, problem="1+2") for think in (True, False))
    assert think.endswith("<think>\n")
    assert encode(no_think) == encode(think) + encode("\n</think>\n\n")
