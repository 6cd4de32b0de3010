"""Servers' errors about context length, and the question that tells a long prompt from a small context."""

import re

from hrbench.errors import TooLong

ORDINARY_TOKENS = 256
"""A server that has no room for a prompt of this length beside the cap is set up too small."""
ORDINARY_CHARACTERS = 4 * ORDINARY_TOKENS

SIZE_WORDS = re.compile(
    "context.(?:length|size|limit|window)|model.len|max_seq_len|too (?:long|large)|token limit"
    "|(?:input|prompt) (?:length|token)|`inputs`",
    re.IGNORECASE,
)
TEST_QUESTION = "Compute 7*3+9*4-5*5 from left to right, modulo 21."
"""A question that calls for thinking, and that any model understands, even the miniature one."""


def plain_question(characters: int = 0) -> str:
    """A harmless question, padded to `characters`. It names JSON, as OpenAI's JSON mode requires."""
    question, filler = TEST_QUESTION + ' Reply in JSON, as {"sum": 0}.', "It is a sum. "
    return filler * ((characters - len(question)) // len(filler)) + question


def long_prompt(message: str) -> TooLong:
    return TooLong(
        f"{message} The prompt is too long. Raise the server's context, or lower sampling.max_tokens."
    )
