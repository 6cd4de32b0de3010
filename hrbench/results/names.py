"""From the names that people type to ids, and from ids to the names that are shown."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Literal

from hrbench.claims.quantities import AVERAGE, TRAINING_FREE, Quantity
from hrbench.errors import nearest
from hrbench.results.study_json import Description

Kind = Literal["model", "method", "dataset"]
KINDS: tuple[Kind, ...] = ("model", "method", "dataset")

_LEVELS = ("low", "medium", "high")

# The paper's names, the first of which is shown. Case and punctuation never matter.
PAPER: Mapping[Kind, Mapping[str, tuple[str, ...]]] = {
    "model": {
        "qwen3.5-2b": ("Qwen3.5-2B",),
        "qwen3.5-9b": ("Qwen3.5-9B",),
        "gpt-oss-20b": ("gpt-oss-20B",),
        "seed-oss-36b": ("Seed-OSS-36B", "Seed-OSS-36B-Instruct"),
        "deepseek-v3.1": ("DeepSeek-V3.1", "DeepSeek-V3.1-671B"),
        "kimi-k2.5": ("Kimi-K2.5", "Kimi-K2.5-1.1T"),
    },
    "method": {
        "full_think": ("Full-Think", "FT"),
        "no_think": ("No-Think", "NT"),
        **{f"budget_{level}": (f"Budget-{level.title()}",) for level in _LEVELS},
        **{f"reasoning_{level}": (f"Reasoning-{level.title()}",) for level in _LEVELS},
        "prompt_tuning": ("PT-TF", "PT"),
        "routing": ("RT-TF", "RT"),
        "speculative_trigger": ("Spec-Trigger",),
        "speculative_entropy": ("Spec-Entropy",),
        **{name: (name.upper().replace("_", "-").replace("SPEC", "Spec"),) for name in TRAINING_FREE},
        **{f"s1_budget_{level}": (f"S1-{level.title()}",) for level in _LEVELS},
        **{f"tale_{level}": (f"TALE-{level.title()}",) for level in _LEVELS},
        **{f"budget_guidance_{level}": (f"Budget Guidance-{level.title()}",) for level in _LEVELS},
        # A bare name means the setting that the authors' script runs.
        "s1_budget_high": ("S1", "S1-High"),
        "budget_guidance_medium": ("Budget Guidance",),
        "tale_ep": ("TALE",),
        "chain_of_draft": ("Chain-of-Draft", "CoD"),
        "sketch_of_thought": ("Sketch-of-Thought", "SoT"),
        "dynathink": ("DynaThink",),
        "deer": ("DEER",),
        "rasc": ("RASC",),
        "adaptthink": ("AdaptThink",),
        "hdflow": ("HDFlow",),
        "mixreasoning": ("MixReasoning",),
        "adr": ("ADR",),
    },
    "dataset": {
        "math500": ("MATH500",),
        "aime2025": ("AIME 2025", "AIME", "AIME25"),
        "gpqa": ("GPQA-Diamond", "GPQA-D"),
        "livecode": ("LiveCodeBench", "LCB"),
        "codeforces": ("Codeforces", "CF"),
        AVERAGE: ("average", "avg", "mean", "overall"),
    },
}
EITHER_SPECULATION = ("Spec", "Spec-TF", "Speculative")
"""Names that leave open which of the two variants is meant."""


def fold(name: str) -> str:
    return re.sub(r"[\s_\-\u2010-\u2015*()]+", "", unicodedata.normalize("NFKC", name).casefold())


class Names:
    def __init__(
        self, description: Description | None = None, others: Mapping[Kind, Iterable[str]] | None = None
    ) -> None:
        """Knows the paper's names, the study's, and the ids in `others`."""
        self._shown = {kind: {key: names[0] for key, names in PAPER[kind].items()} for kind in KINDS}
        self._own: dict[Kind, dict[str, str]] = {kind: {} for kind in KINDS}
        if description is not None:
            self._own["model"] = {key: info.name for key, info in description.models.items()}
            self._own["method"] = {key: info.name for key, info in description.methods.items()}
            self._own["dataset"] = {key: info.name for key, info in description.datasets.items()}
        self._ids: dict[Kind, dict[str, str]] = {}
        for kind in KINDS:
            spellings = {name: key for key, names in PAPER[kind].items() for name in (key, *names)}
            spellings |= {name: key for key, name in self._own[kind].items()}
            spellings |= {key: key for key in self._own[kind]}
            self._ids[kind] = {fold(name): key for name, key in spellings.items()}
            for key in (others or {}).get(kind, ()):
                self._ids[kind].setdefault(fold(key), key)
            self._shown[kind] |= self._own[kind]

    def find(self, kind: Kind, name: str) -> str | None:
        return name if name in self._own[kind] else self._ids[kind].get(fold(name))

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
        """What the results call it."""
        return self._own[kind].get(key, key)

    def label(self, key: str) -> str:
        """The name of an id of any kind."""
        return next((name for kind in KINDS if (name := self.show(kind, key)) != key), key)

    def subject(self, quantity: Quantity) -> str:
        return ", ".join(self.show(kind, getattr(quantity, kind)) for kind in KINDS)
