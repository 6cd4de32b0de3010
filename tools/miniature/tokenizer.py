"""The model's tokenizer and chat template: one token a number or fixed phrase, and bytes for the rest."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, pre_tokenizers

from tools.miniature import problems, replies

CONTEXT_LENGTH = 4096
LARGEST_NUMBER = 64
PAD = "<|pad|>"
ROLES = ("<|system|>", "<|user|>", "<|assistant|>")

CHAT_TEMPLATE = r"""{%- for message in messages -%}
    {{- '<|' + message['role'] + '|>' + message['content'] -}}
    {%- if message['role'] == 'assistant' -%}
        {{- '<|end|>' -}}
    {%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt -%}
    {{- '<|assistant|><think>\n' -}}
    {%- if enable_thinking is defined and not enable_thinking -%}
        {{- '\n</think>\n\n' -}}
    {%- endif -%}
{%- endif -%}
"""


def build_tokenizer(prompt_phrases: Iterable[str]) -> Tokenizer:
    """Two newlines stay two tokens, so that an empty think block extends the think prompt token for token."""
    task_phrases = (problems.MATH_OPENING, problems.CODE_OPENING, problems.CLOSING)
    phrases = sorted({*prompt_phrases, *task_phrases, *replies.PHRASES}, key=lambda text: (-len(text), text))
    numbers = [str(number) for number in range(10, LARGEST_NUMBER + 1)]
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokens = sorted(to_bytes.alphabet()) + [
        to_bytes.pre_tokenize_str(text)[0][0] for text in numbers + phrases
    ]

    # With no merges, a piece is either in the vocabulary whole or falls apart into bytes.
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges=[], ignore_merges=True))
    pieces = Regex("|".join([*map(re.escape, phrases), "[0-9]+"]))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(pieces, "isolated"), to_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens([PAD, replies.END, *ROLES])
    tokenizer.add_tokens([AddedToken(marker, normalized=False) for marker in ("<think>", "</think>")])
    return tokenizer


def save_tokenizer(tokenizer: Tokenizer, folder: Path) -> None:
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "eos_token": replies.END,
        "pad_token": PAD,
        "model_max_length": CONTEXT_LENGTH,
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
    }
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    (folder / "chat_template.jinja").write_text(CHAT_TEMPLATE, encoding="utf-8")
