"""A host ignores a field that it does not know, so its first replies must show that each mode took effect."""

from collections import Counter

from hrbench.engines.request import Chat, Finish, Generation
from hrbench.engines.retrying import PassingError
from hrbench.errors import HaltingError

FIRST_REPLIES = 3


def _has_reasoned(generation: Generation, markers: tuple[str, str]) -> bool:
    start, end = markers
    head, closed, _ = generation.text.partition(end)
    # An empty block is no reasoning, also where it follows the answer.
    tagged = head.split(start, 1)[-1] if closed or start in head else ""
    return bool(tagged.strip() or (generation.reasoning or "").strip() or generation.reasoning_tokens)


def fits_mode(chat: Chat, generation: Generation, markers: tuple[str, str]) -> bool | None:
    """None if the reply does not tell."""
    reasoned = _has_reasoned(generation, markers)
    # If the prompt opened the reasoning and the server left it in the text, a cut-off reply has no tag.
    if chat.thinks is None or (chat.thinks and not reasoned and generation.finish is Finish.LENGTH):
        return None
    return reasoned == chat.thinks


def describe_misfit(chat: Chat) -> tuple[str, str]:
    """What went wrong, and the remedy."""
    mode, fault = ("think", "no reasoning") if chat.thinks else ("no_think", "reasoning")
    return (
        f"replied with {fault} to {dict(chat.fields)}",
        f"Put the host's own switch in the model's modes.{mode}, or set hosted.check_modes to false if such "
        "replies are right.",
    )


class ModeCheck:
    def __init__(self, markers: tuple[str, str]) -> None:
        self._markers = markers
        self._confirmed: set[bool | None] = set()
        self._contradictions: Counter[bool | None] = Counter()

    def check(self, chat: Chat, generation: Generation) -> None:
        """Until one reply has fitted its mode, one that does not is neither returned nor stored."""
        if chat.thinks in self._confirmed or (fits := fits_mode(chat, generation, self._markers)) is None:
            return
        if fits:
            self._confirmed.add(chat.thinks)
            return
        self._contradictions[chat.thinks] += 1
        fault, remedy = describe_misfit(chat)
        if self._contradictions[chat.thinks] < FIRST_REPLIES:
            raise PassingError(fault)
        raise HaltingError(f"{fault}, {FIRST_REPLIES} times out of {FIRST_REPLIES}. {remedy}")
