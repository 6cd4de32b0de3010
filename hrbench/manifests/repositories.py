"""What `repositories.yaml` knows of the hub.

It goes by repository, and is no field of a manifest, since a manifest that extends another and names other
weights would inherit a commit that they do not have.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

from hrbench.base.paths import MANIFESTS
from hrbench.manifests.reading import read_yaml


@cache
def known_of(repository: str) -> Mapping[str, Any]:
    facts: Mapping[str, Any] = read_yaml(MANIFESTS / "repositories.yaml").get(repository, {})
    return facts


def pinned_commit(repository: str) -> str | None:
    return known_of(repository).get("commit")
