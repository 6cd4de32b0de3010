"""The command that makes some results again."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hrbench.claims.quantities import Quantity
from hrbench.manifests.method_names import MethodName, base_of
from hrbench.results.names import KINDS
from hrbench.results.study_json import ResultsDescription
from hrbench.verify.verification import Verification


def command(verification: Verification, quantities: Iterable[Quantity] = (), claim: str = "") -> str:
    """The command for a study's selection, or for the part that a number or a claim needs."""
    description, cells = verification.description, verification.samples.needs(quantities)
    selectors = {**description.selectors, **({"claim": [claim]} if claim else {})}
    for kind in KINDS:
        ids, given = sorted({getattr(cell, kind) for cell in cells}), selectors.get(f"{kind}s", ())
        # What the user gave as a file, an address or a group is not known by its id.
        spelt = {MethodName.parse(text)[0].id if kind == "method" else text: text for text in given}
        if ids and (set(ids) <= spelt.keys() if given else not claim):
            selectors[f"{kind}s"] = [spelt.get(id, id) for id in ids]
    if rule := verification.description.stopping:
        words = [
            "settle",
            *map(_as_flag, description.command),
            "--claim",
            rule.claim,
            "--budget",
            rule.budget,
        ]
        return shlex.join(["hrbench", *words, "--scope", rule.scope])
    if any(
        id in description.methods and description.methods[id].from_python
        for id in selectors.get("methods", ())
    ):
        return _python_call(description, selectors)
    flags = [f"--{name}={value if name == 'limit' else ','.join(value)}" for name, value in selectors.items()]
    return shlex.join(["hrbench", "run", *description.command, *flags]) if description.study else ""


def _as_flag(word: str) -> str:
    """`--reference` leads to the same results folder however its path is spelt, and an override does not."""
    found = re.fullmatch(r'--set=reference="(/[^"\\]*)"', word)
    return f"--reference={found[1]}" if found else word


def _python_call(description: ResultsDescription, selectors: Mapping[str, Any]) -> str:
    """A function that was passed from Python has no name in the shell."""
    settings: dict[str, list[str]] = {}
    for name, _, value in (word.removeprefix("--").partition("=") for word in description.command):
        settings.setdefault(name, []).append(value)
    texts: Sequence[str] = selectors["methods"]
    own = {id: info for id, info in description.methods.items() if info.from_python and id in texts}
    sweep = {
        name: list(dict.fromkeys(each.swept[name] for each in own.values() if name in each.swept))
        for info in own.values()
        for name in info.swept
    }
    methods = dict.fromkeys(base_of(text) if text in own else repr(text) for text in texts)
    given = {name: each[0] if len(each) == 1 else each for name, each in settings.items()} | dict(selectors)
    arguments = {name: repr(value) for name, value in (given | {"sweep": sweep}).items() if value}
    arguments["methods"] = f"[{', '.join(methods)}]"
    return f"hrbench.run({', '.join(f'{name}={value}' for name, value in arguments.items())})"
