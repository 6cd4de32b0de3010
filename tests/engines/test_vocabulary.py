from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from hrbench.engines.vocabulary import Vocabulary


def byte_level():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False)
    tokenizer.train_from_iterator(["Wait, √2 ≈ 1.41 and π ≥ 3.\n\n等等 🙂 café"], trainer)
    tokenizer.add_special_tokens(["</think>", "<\uff5cend▁of▁turn\uff5c>"])
    tokenizer.add_tokens(["  two spaces", "é"])
    return tokenizer


TOKENIZER = byte_level()


@settings(derandomize=True, max_examples=300)
@given(
    st.lists(st.integers(0, TOKENIZER.get_vocab_size() + 2) | st.integers(280, TOKENIZER.get_vocab_size()))
)
def test_any_byte_level_tokens_decode_as_their_tokenizer_decodes_them(ids):
    """Half characters and ids beyond the vocabulary too, both of which models draw."""
    vocabulary = Vocabulary(TOKENIZER, frozenset())
    for some in (ids, [id for id in ids if id < TOKENIZER.get_vocab_size()]):
        assert vocabulary.decode(some) == TOKENIZER.decode(some, skip_special_tokens=False)
