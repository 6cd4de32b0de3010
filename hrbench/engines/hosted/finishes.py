"""Maps the finish reasons of hosts to OpenAI's."""

from collections.abc import Mapping

from hrbench.engines.cap_check import LIMIT_REASONS
from hrbench.engines.request import Finish
from hrbench.engines.retrying import PassingError
from hrbench.errors import HaltingError, Refusal

SYNONYMS = {
    # No tools are offered, so a model that calls one has ended its turn with whatever it wrote before.
    "stop": """
        stop stop_sequence end end_turn end_of_turn endoftext eos eos_token complete completed finish finished
        normal tool_call tool_calls tool_use function_call malformed_function_call unexpected_tool_call
        too_many_tool_calls""",
    "length": f"{LIMIT_REASONS} repetition compaction continuation pause_turn",
    "content_filter": """
        content_filter content_filtered refusal safety sensitive recitation language blocklist
        prohibited_content spii error_toxic guardrail_intervened escalation other no_image image_other
        image_safety image_recitation image_prohibited_content""",
    "error": """
        error abort aborted cancelled canceled timeout time_limit network_error insufficient_system_resource
        malformed_response missing_thought_signature finish_reason_unspecified null""",
}
MEANINGS = {word: meaning for meaning, words in SYNONYMS.items() for word in words.split()}


def read_finish(reason: str | None, own: Mapping[str, str]) -> Finish:
    """Interprets a finish reason, or raises if it is a failure. `own` is the manifest's `finish_reasons`."""
    meanings = MEANINGS | {word.casefold(): meaning for word, meaning in own.items()}
    match meanings.get(reason.casefold()) if reason else "error":
        case "stop":
            return Finish.END
        case "length":
            return Finish.LENGTH
        case "content_filter":
            raise Refusal(f"stopped the reply with its content filter (finish reason {reason}).")
        case "error":
            raise PassingError(f"broke its reply off (finish reason {reason})")
    # If this is the host's usual word, every later reply would be paid for and lost.
    raise HaltingError(
        f"ended a reply with the unknown finish reason {reason!r}. Say what it means in the model's "
        f"manifest, as in hosted.finish_reasons: {{{reason!r}: stop}}. Choices: {', '.join(SYNONYMS)}."
    )
