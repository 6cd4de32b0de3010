"""A host ignores a field that it does not know, so its first replies must show that each mode took effect."""

from collections import Counter

from hrbench.engines.request import Chat, Generation
from hrbench.engines.retrying import PassingError
from hrbench.errors import HaltingError

FIRST_REPLIES = 3


class ModeCheck:
    def __init__(self, markers: tuple[str, str]) -> None:
        self._open, self._close = markers
        self._confirmed: set[bool] = set()
        self._contradictions: Counter[bool] = Counter()

    def check(self, chat: Chat, generation: Generation) -> None:
        """Until one reply has fitted its mode, one that does not is neither returned nor stored."""
        if chat.thinks is None or chat.thinks in self._confirmed:
            return
        head, closed, _ = generation.text.partition(self._close)
        tagged = head.strip().removeprefix(self._open).strip() if closed or self._open in head else ""
        reasoned = bool(tagged or (generation.reasoning or "").strip() or generation.reasoning_tokens)
        if reasoned == chat.thinks:
            self._confirmed.add(chat.thinks)
            return
        # If the prompt opened the reasoning and the server left it in the text, a cut-off reply has no tag.
        if chat.thinks and generation.finish == "length":
            return
        self._contradictions[chat.thinks] += 1
        mode, fault = ("think", "no reasoning") if chat.thinks else ("no_think", "reasoning")
        message = f"replied with {fault} to {dict(chat.fields)}"
        if self._contradictions[chat.thinks] < FIRST_REPLIES:
            raise PassingError(message)
        raise HaltingError(
            f"{message}, {FIRST_REPLIES} times out of {FIRST_REPLIES}. Put the host's own switch in the "
            f"model's modes.{mode}, or set hosted.check_modes to false if such replies are right."
        )
