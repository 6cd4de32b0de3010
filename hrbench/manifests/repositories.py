"""Reads `repositories.yaml`, which records facts about hub repositories, such as their pinned commits.

These facts are not manifest fields, since a manifest that extends another and names other weights would then
inherit a commit that those weights do not have.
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
