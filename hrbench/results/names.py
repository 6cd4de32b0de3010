"""Maps the names that people type to ids, and ids to the names that are shown."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from hrbench.claims.baselines import Baselines, read_names
from hrbench.claims.quantities import Quantity
from hrbench.errors import nearest
from hrbench.results.study_json import ResultsDescription

Kind = Literal["model", "method", "dataset"]
KINDS: tuple[Kind, ...] = ("model", "method", "dataset")


_PARAMETER_VALUE = re.compile(r"(?<==)([^,\])]*)")
_MINUS_SIGN = re.compile(r"(?:(?<![^\W_])|(?<=\de))-(?=\.?\d)")
_SEPARATOR = re.compile(r"(?P<in_number>(?<=\d)[\s_*()-]+(?=\d))|[\s_*()-]+")


def fold(name: str) -> str:
    """A name without its case, spaces and dashes, so that `Full-Think` is `full_think`.

    What tells one value from another stays: a parameter's value, a minus sign, and a gap between digits.
    """
    plain = re.sub(r"[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", name))

    def words(text: str) -> str:
        signed = _MINUS_SIGN.sub("\u2212", text.casefold())
        return _SEPARATOR.sub(lambda gap: "_" if gap["in_number"] else "", signed)

    parts = _PARAMETER_VALUE.split(plain)
    return "".join(part.strip() if place % 2 else words(part) for place, part in enumerate(parts))


class Names:
    def __init__(
        self,
        description: ResultsDescription | None = None,
        others: Mapping[Kind, Iterable[str]] | None = None,
        references: Sequence[Path] = (),
    ) -> None:
        """Knows the paper's names, the reference folders', the study's, and the ids in `others`."""
        document = read_names(references, description.baselines if description else None)
        self.baselines = Baselines(**document["baselines"])
        self.published: Mapping[Kind, Mapping[str, Sequence[str]]] = document["spellings"]
        self._either = {fold(name): tuple(methods) for name, methods in document["either"].items()}
        self._own: dict[Kind, dict[str, str]] = {
            kind: {key: info.name for key, info in getattr(description, f"{kind}s", {}).items()}
            for kind in KINDS
        }
        self._shown: dict[Kind, dict[str, str]] = {}
        self._ids: dict[Kind, dict[str, str]] = {}
        for kind in KINDS:
            spellings = {name: key for key, names in self.published[kind].items() for name in (key, *names)}
            spellings |= {name: key for key, name in self._own[kind].items()}
            spellings |= {key: key for key in self._own[kind]}
            self._ids[kind] = {fold(name): key for name, key in spellings.items()}
            for key in (others or {}).get(kind, ()):
                self._ids[kind].setdefault(fold(key), key)
            self._shown[kind] = {key: names[0] for key, names in self.published[kind].items()} | self._own[
                kind
            ]

    def find(self, kind: Kind, name: str) -> str | None:
        return name if name in self._own[kind] else self._ids[kind].get(fold(name))

    def ids(self, kind: Kind, names: Iterable[str]) -> dict[str, str]:
        """The id of each name of one table. Two spellings of one id may be two things, and are kept apart."""
        found = {name: self.find(kind, name) or name for name in names}
        counts = Counter(found.values())
        return {name: id if counts[id] == 1 else name for name, id in found.items()}

    def either(self, name: str) -> tuple[str, ...]:
        """The methods that a name may mean, if it is one that leaves the method open."""
        return self._either.get(fold(name), ())

    def unknown(self, kind: Kind, name: str) -> str:
        choices = {*self._ids[kind].values(), *self._shown[kind].values()}
        guess = nearest(name, choices).partition("Choices:")[0]
        listed = ", ".join(self._own[kind] or dict.fromkeys(self._ids[kind].values()))
        return f"unknown {kind} '{name}'. {guess}Choices: {listed}."

    def show(self, kind: Kind, key: str) -> str:
        if kind == "dataset" and "+" in key and key not in self._shown[kind]:
            return " + ".join(self.show(kind, part) for part in key.split("+"))
        return self._shown[kind].get(key, key)

    def spelling(self, kind: Kind, key: str) -> str:
        """The name that the results themselves give to an id."""
        return self._own[kind].get(key, key)

    def label(self, key: str) -> str:
        """The name of an id of any kind."""
        return next((name for kind in KINDS if (name := self.show(kind, key)) != key), key)

    def of(self, quantity: Quantity, kinds: Iterable[Kind]) -> list[str]:
        return [self.show(kind, getattr(quantity, kind)) for kind in kinds]

    def subject(self, quantity: Quantity) -> str:
        return ", ".join(self.of(quantity, KINDS))
