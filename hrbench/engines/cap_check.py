"""Checks that a server kept to a request's cap. A reply ended at the server's own limit is no answer."""

from hrbench.engines.request import Finish, Generation, Request

LIMIT_REASONS = """
    length max_length max_tokens max_new_tokens max_output_tokens max_completion_tokens token_limit
    model_length context_length model_context_window_exceeded"""
"""The finish reasons with which hosts say that a reply reached a token limit."""
CHARACTERS_PER_TOKEN = 4


def cap_fault(request: Request, generation: Generation) -> str | None:
    cap, tokens = request.cap, generation.tokens
    # Hosts differ in whether they count markers and the end of the turn.
    slack = 10 + cap // 100
    reason = (generation.finish_reason or "length").casefold()
    if generation.finish is Finish.LENGTH and reason in LIMIT_REASONS.split() and tokens < cap - slack:
        return (
            f"cut a reply off at {tokens:,} tokens, under a cap of {cap:,}, so it has a limit of its own. "
            "Give it a longer context (--max-model-len for vLLM, --ctx-size for llama.cpp, "
            "OLLAMA_CONTEXT_LENGTH for Ollama), or lower sampling.max_tokens (judge.max_tokens for a judge)."
        )
    if _capped_tokens(request, generation) > cap + slack:
        remedy = (
            "Name the field that it obeys in hosted.cap_field, or add that field to hosted.omit for no cap."
            if request.chat
            else "Check that engine.url is vLLM itself, and no proxy that drops max_tokens."
        )
        return f"wrote {tokens:,} tokens under a cap of {cap:,}, so it ignores the cap. {remedy}"
    return None


def _capped_tokens(request: Request, generation: Generation) -> int:
    """How many of a reply's tokens the cap must bound. At some hosts `max_tokens` bounds only the answer."""
    chat, tokens = request.chat, generation.tokens
    if chat and chat.cap_field in chat.omit:
        return 0
    if not chat or chat.cap_field == "max_completion_tokens":
        return tokens
    if generation.reasoning_tokens:
        return tokens - generation.reasoning_tokens
    if not generation.reasoning and (chat.thinks is False or len(generation.text) >= tokens):
        return tokens
    # The host has not counted the reasoning, and may have hidden it. This estimate of the rest errs low.
    answer = len(generation.text)
    return min(answer // CHARACTERS_PER_TOKEN, tokens * answer // (answer + len(generation.reasoning or " ")))
