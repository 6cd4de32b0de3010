"""Reads servers' errors about context length, and tells a long prompt from a context that is too small."""

import re

from hrbench.errors import HaltingError, TooLong

ORDINARY_TOKENS = 256
"""A server that has no room for a prompt of this length beside the cap is set up too small."""
ORDINARY_CHARACTERS = 4 * ORDINARY_TOKENS

SIZE_WORDS = re.compile(
    "context.(?:length|size|limit|window)|model.len|max_seq_len|too (?:long|large)|token limit"
    "|(?:input|prompt) (?:length|token)|`inputs`",
    re.IGNORECASE,
)
STATED_SIZE = re.compile(
    r"(?:context (?:length|size|window)|max_model_len|max_seq_len|n_ctx|token limit|must be <="
    r"|\(tpm\): limit)\D{1,20}(\d[\d,]{0,12})",
    re.IGNORECASE,
)


def plain_question(characters: int = 0) -> str:
    """A harmless question, padded to `characters`. It names JSON, as OpenAI's JSON mode requires."""
    question, filler = 'What is 17 + 26? Reply in JSON, as {"sum": 0}.', "It is a sum. "
    return filler * ((characters - len(question)) // len(filler)) + question


def stated_size(words: str) -> int | None:
    """The most tokens that a server takes in one request, if its error says."""
    found = STATED_SIZE.search(words)
    return int(found[1].replace(",", "")) if found else None


def short_context(message: str, cap: int) -> HaltingError:
    return HaltingError(
        f"{message} It has no room for a prompt beside a cap of {cap:,} tokens. Lower sampling.max_tokens "
        "(judge.max_tokens for a judge), or raise the server's context or the account's limit."
    )


def long_prompt(message: str) -> TooLong:
    return TooLong(
        f"{message} The prompt is too long. Raise the server's context, or lower sampling.max_tokens."
    )
