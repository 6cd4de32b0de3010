"""What the user asks for: a study, selectors, overrides and places. The same in `--config` and as flags."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

from hrbench.base.digests import digest
from hrbench.errors import InputError, nearest
from hrbench.manifests.merging import OPERATIONAL, located
from hrbench.manifests.method_names import MethodName, base_of, split_names
from hrbench.models.discovery.server import read_address
from hrbench.strategies.loading import Strategy

LISTS = ("table", "claim", "models", "methods", "datasets", "basis", "problems")
SHORTCUTS = {
    "engine": "engine.kind",
    "repeats": "repeats",
    "train_limit": "train_limit",
    "shards": "shards",
    "judge": "judge.enabled",
    "token_ceiling": "token_ceiling",
}
"""Overrides that are common enough to have a name of their own."""
CONDUCT = ("doctor", "retry_failed")
"""The settings that go with one invocation, and not with its results."""
LONGEST_NAME = 80


@dataclass(frozen=True)
class Selection:
    study: str = "paper"
    table: tuple[str, ...] = ()
    claim: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    basis: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    limit: int | None = None
    switch: tuple[str, ...] = ()
    set: tuple[str, ...] = ()
    """Overrides of the study's fields, each `field.field=value`."""
    output: Path = Path("results")
    store: Path | None = None
    doctor: bool = True
    """Whether the workflow checks the machine before it starts."""
    retry_failed: bool = False
    """Whether to send again the requests that were refused."""
    functions: Mapping[str, Strategy] = field(default_factory=dict)
    """The functions among `methods` that were passed from Python. Only this process has them."""

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        known = [*(field.name for field in fields(cls) if field.name != "functions"), *SHORTCUTS, "price"]
        given: dict[str, Any] = {}
        shortcuts: dict[str, str] = {}
        overrides: list[str] = []
        price: list[str] = []
        for key, value in config.items():
            if key not in known:
                raise InputError(f"'{key}' is not a setting. {nearest(key, known)}")
            items = [str(item) for item in listed(value)]
            if not items or (isinstance(value, str) and not value):
                raise InputError(f"{key}: has no value. Give one, or leave it out.")
            if key in (*LISTS, "switch"):
                names = [name for item in items for name in split_names(item)]
                if not names:
                    raise InputError(f"{key}: '{value}' names nothing.")
                for name in names if key == "models" else ():
                    read_address(name)  # A URL with a key in it is refused before anything repeats it.
                given[key] = _methods(names) if key == "methods" else tuple(sorted(set(names)))
            elif key == "set":
                if isinstance(value, Mapping):
                    raise InputError("set: write each override as field.field=value, without ': '.")
                overrides = [
                    part for item in items for part in re.split(r"(?<!\s)\s++(?=[\w.*-]+=)", item.strip())
                ]
            elif key == "price":
                price = _price(value)
            elif len(items) > 1:
                raise InputError(f"{key}: takes one value, not {len(items)}.")
            elif key in SHORTCUTS:
                shortcuts[key] = f"{SHORTCUTS[key]}={items[0]}"
            else:
                given[key] = _single(key, items[0])
        given["set"] = (*(shortcuts[key] for key in SHORTCUTS if key in shortcuts), *price, *overrides)
        return cls(**given)

    @property
    def selectors(self) -> dict[str, Any]:
        return {name: value for name in (*LISTS, "limit") if (value := getattr(self, name))}

    @property
    def method_names(self) -> list[MethodName]:
        return [name for text in self.methods for name in MethodName.parse(text)]

    @property
    def overrides(self) -> tuple[str, ...]:
        """The overrides that can change a result."""
        return tuple(item for item in self.set if not OPERATIONAL.match(item))

    @property
    def store_root(self) -> Path:
        return self.store or self.output / "store"

    def folder(self, study_id: str, *, settled: bool = False) -> Path:
        """The results folder. A selection or override gets a subfolder, so it replaces nothing."""
        overrides = self.overrides
        # A function has one folder, whether it is given by its file or as an object.
        methods = tuple(name.id for name in self.method_names)
        given = {"switch": self.switch, **self.selectors, "methods": methods}
        given = {name: value for name, value in given.items() if value}
        shown = given | ({"methods": tuple(dict.fromkeys(map(base_of, methods)))} if methods else {})
        whole = ".".join(f"{name}-{_text(value, '+')}" for name, value in shown.items())
        name = re.sub(r"[^\w+.-]", "_", whole)
        if overrides or shown != given or name != whole or len(name) > LONGEST_NAME:
            name = f"{name[:LONGEST_NAME]}.set-{digest([given, overrides])[:8]}"
        return self.output / study_id / (f"{name}.settled" if settled else name).lstrip(".")

    def config(self, *, selectors: bool = True) -> dict[str, list[str]]:
        """What `from_config` reads as this selection."""
        config = {"study": [self.study], "switch": list(self.switch), "set": list(self.set)}
        for name in ("output", "store", *CONDUCT):
            if (value := getattr(self, name)) != getattr(Selection, name):
                config[name] = [str(value)]
        if selectors:
            config |= {name: [_text(value, ",")] for name, value in self.selectors.items()}
        return {name: values for name, values in config.items() if values}

    def arguments(self, *, selectors: bool = True) -> list[str]:
        """The flags that give this selection's results again."""
        config = self.config(selectors=selectors)
        return [f"--{name}={value}" for name in config if name not in CONDUCT for value in config[name]]


def listed(value: Any) -> list[Any]:
    """A setting's values. It may be one value or any collection, such as a column of a data frame."""
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [] if value is None else [value]


def _methods(texts: list[str]) -> tuple[str, ...]:
    """Sorts methods by name, and keeps the values of a sweep in the order given."""
    names = sorted((name for text in texts for name in MethodName.parse(text)), key=lambda name: name.base)
    return tuple(dict.fromkeys(map(str, names)))


def _price(value: Any) -> list[str]:
    """The overrides for a price, which is `1,4`, a pair of numbers, or a mapping as in a manifest."""
    if isinstance(value, Mapping) and value.keys() == {"input", "output"}:
        value = value["input"], value["output"]
    text = ",".join(map(str, listed(value)))
    number = r"\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e-?[0-9]{1,2})?)\s*"
    if not (found := re.fullmatch(f"{number},{number}", text)):
        raise InputError(
            f"price: '{text}' is not a price. Give the money for a million input tokens and for a million "
            "output tokens, as in 0.5,2."
        )
    return [f"price.input={Decimal(found[1]):f}", f"price.output={Decimal(found[2]):f}"]


def _single(key: str, text: str) -> object:
    match key:
        case "limit":
            if not re.fullmatch(r"0*[1-9][0-9]{0,17}", text):
                raise InputError(f"limit: '{text}' is not a whole number of problems above 0.")
            return int(text)
        case "doctor" | "retry_failed":
            if text.lower() not in ("true", "false"):
                raise InputError(f"{key}: '{text}' is neither true nor false.")
            return text.lower() == "true"
        case "output" | "store":
            return located(text)
    return text


def _text(value: tuple[str, ...] | int, separator: str) -> str:
    return separator.join(value) if isinstance(value, tuple) else str(value)
