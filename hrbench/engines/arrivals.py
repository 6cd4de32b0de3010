"""Counts tokens as engines draw or receive them, since a reply can take many minutes to finish."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Arrivals:
    tokens: int = 0


counting: ContextVar[Arrivals | None] = ContextVar("counting", default=None)


def arrived(tokens: int) -> None:
    if arrivals := counting.get():
        arrivals.tokens += tokens
