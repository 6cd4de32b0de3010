"""A method manifest as typed objects. `method.schema.json` describes each field."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from hrbench.manifests.catalog import Manifest
from hrbench.manifests.method_names import BASE
from hrbench.strategies.live_sources import live_sources
from hrbench.strategies.loading import Strategy, bind_parameters, load_function
from hrbench.strategies.sources import SourceFile, code_of, is_built_in


@dataclass(frozen=True)
class MethodSpec:
    """A method. The fields that are compared are those that can change an answer."""

    id: str
    strategy: Strategy = field(compare=False)
    code: str
    """The strategy's name, and the digest of each file that it is made of."""
    sources: tuple[SourceFile, ...] = field(compare=False)
    built_in: bool = field(compare=False)
    """Whether the strategy is hrbench's own. Any other may read files or variables that no record holds."""
    parameters: Mapping[str, Any]
    prompts: Mapping[str, str]
    """The id of the prompt for each of the strategy's prompt arguments."""
    roles: Mapping[str, str]
    """The weights of each handle, `base` or a training recipe, in the order that the strategy uses them."""
    sampling: Mapping[str, Any]
    needs: frozenset[str] = field(compare=False)
    name: str = field(compare=False)
    about: str = field(default="", compare=False, kw_only=True)
    family: str = field(compare=False)
    citation: str | None = field(default=None, compare=False)
    fidelity: str | None = field(default=None, compare=False)
    differs: str | None = field(default=None, compare=False)

    @classmethod
    def from_manifest(cls, manifest: Manifest, given: Strategy | None = None) -> Self:
        """Builds a method from its manifest. `given` is the strategy, if it was passed from Python."""
        fields = manifest.fields
        strategy, sources = (
            (given, live_sources(given)) if given else load_function(manifest, "strategy", is_async=True)
        )
        roles = fields.get("roles", {"model": BASE})
        parameters = bind_parameters(strategy, manifest, "strategy", roles)
        for name in fields.get("ours", ()):
            if name not in parameters:
                raise manifest.fault("ours", message=f"'{name}' is not among the method's parameters.")
        return cls(
            id=manifest.id,
            strategy=strategy,
            code=code_of(strategy.__name__, sources),
            sources=sources,
            built_in=not given and is_built_in(fields["strategy"]) and ".py:" not in fields["strategy"],
            parameters=parameters,
            prompts=fields.get("prompts", {}),
            roles={name: roles[name] for name in inspect.signature(strategy).parameters if name in roles},
            sampling=fields.get("sampling", {}),
            needs=frozenset(fields.get("needs", ())),
            name=fields.get("name", manifest.id),
            about=fields.get("description", ""),
            family=fields["family"],
            **{name: fields.get(name) for name in ("citation", "fidelity", "differs")},
        )

    @property
    def recipes(self) -> list[str]:
        return [weights for weights in dict.fromkeys(self.roles.values()) if weights != BASE]
