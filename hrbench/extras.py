"""Names the extra to install when an optional package is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from hrbench.errors import InputError


@contextmanager
def requiring(extra: str, user: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{user} needs `{error.name}`. Install it with `pip install '.[{extra}]'` in the checkout."
        ) from None
