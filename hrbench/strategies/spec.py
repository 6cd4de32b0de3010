"""A method manifest as typed objects. `method.schema.json` describes each field."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from hrbench.manifests.catalog import Manifest
from hrbench.strategies.loading import Strategy, bind_parameters, load_function
from hrbench.strategies.sources import object_digest

BASE = "base"
"""In `roles`, the model's own weights."""


@dataclass(frozen=True)
class MethodSpec:
    """Its digest covers what can change an answer."""

    id: str
    strategy: Strategy = field(compare=False)
    code: str
    """The strategy's name, and the digest of each file that it is made of."""
    parameters: Mapping[str, Any]
    prompts: Mapping[str, str]
    """The id of the prompt for each of the strategy's prompt arguments."""
    roles: Mapping[str, str]
    """For each of its handles, `base` or a training recipe, in the order in which it uses them."""
    sampling: Mapping[str, Any]
    needs: frozenset[str] = field(compare=False)
    name: str = field(compare=False)
    about: str = field(default="", compare=False, kw_only=True)
    family: str = field(compare=False)
    citation: str | None = field(default=None, compare=False)
    fidelity: str | None = field(default=None, compare=False)
    differs: str | None = field(default=None, compare=False)
    trained_from: str | None = field(default=None, compare=False)

    @classmethod
    def from_manifest(cls, manifest: Manifest, given: Strategy | None = None) -> Self:
        """`given` is the function itself, where a Python caller has it."""
        fields = manifest.fields
        strategy, source = (
            (given, object_digest(given)) if given else load_function(manifest, "strategy", is_async=True)
        )
        roles = fields.get("roles", {"model": BASE})
        parameters = bind_parameters(strategy, manifest, "strategy", roles)
        for name in fields.get("ours", ()):
            if name not in parameters:
                raise manifest.fault("ours", message=f"'{name}' is not among the method's parameters.")
        return cls(
            id=manifest.id,
            strategy=strategy,
            code=f"{strategy.__name__} {source}",
            parameters=parameters,
            prompts=fields.get("prompts", {}),
            roles={name: roles[name] for name in inspect.signature(strategy).parameters if name in roles},
            sampling=fields.get("sampling", {}),
            needs=frozenset(fields.get("needs", ())),
            name=fields.get("name", manifest.id),
            about=fields.get("description", ""),
            family=fields["family"],
            citation=fields.get("citation"),
            fidelity=fields.get("fidelity"),
            differs=fields.get("differs"),
            trained_from=fields.get("trained_from"),
        )

    @property
    def recipes(self) -> list[str]:
        return [weights for weights in dict.fromkeys(self.roles.values()) if weights != BASE]
