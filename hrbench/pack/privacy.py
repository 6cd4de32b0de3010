"""Removes the paths, keys and servers of the author's machine from a pack's files."""

import os
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

from hrbench.base.digests import as_json
from hrbench.base.files import read_text
from hrbench.base.paths import MANIFESTS
from hrbench.errors import WITHHELD
from hrbench.manifests.catalog import Catalog
from hrbench.manifests.merging import OPERATIONAL
from hrbench.results.known_datasets import dataset_spec
from hrbench.results.problems import FAILURES
from hrbench.results.study_json import FILE_NAME
from hrbench.results.used_code import REMOVED, is_secret

SHORTEST_KEY = 12

_AFTER = r"""(?<![^\s"'`=(\[{,;:|>])|(?<=\\[nt])|(?<=-[A-Z])|(?<=[\w/]/)"""
"""What may precede a path. The last case is a provider's local model, as in `vllm//home/me/model`."""
_START = rf"(?:{_AFTER})(?!/dev/|/usr/)(?:file://)?"
PATH = re.compile(_START + r"(?:\.\.|~\w*|/[\w.@+~-]++)(?:/[\w.@+~-]++)++")
"""A path of two parts or more. One part is no path: `/no_think` tells some models not to think."""
PATH_VALUE = re.compile(_START + r"""(?:\.\.|~\w*|/[^/,\]}"']++)/[^,\]}"']*+""")
"""A path in an argument, which goes on to the end of its value and so may hold spaces."""
KEY = re.compile(
    r"""(?P<before>(?i:api[-_]?key|password|bearer|[?&]key|[?&]token|(?:secret|token)(?==))["'\\]*+[\s=:,]++["'\\]*+)"""
    r"(?=[\w.-]*\d)[\w.-]{8,}|\b(?:sk-|hf_)[A-Za-z0-9][\w-]{24,}|(?<=://)[^/\s@\"']++(?=@)"
)
SERVER = re.compile(r"(?i)(?:@|\bat |(?:url|base)(?:=|: ))https?://(?:[^/\s@]*@)?([\w.-]*\w|\[[\da-f:]+\])")
"""A server's host, as a model's identity, a setting or the cause of a failure has it."""
LOOPBACK = {"127.0.0.1", "localhost", "[::1]"}


class Scrubber:
    def __init__(self, folder: Path) -> None:
        places = {Path.home(), Path.cwd(), folder.resolve(), *folder.resolve().parents}
        # The pattern of a path would stop at a space.
        spaced = sorted((str(place) for place in places if " " in str(place)), key=len, reverse=True)
        self._places = dict.fromkeys(map(re.escape, spaced), f"/home/{REMOVED}")
        for host in _hosts(folder / FILE_NAME, folder / FAILURES) - _hosts(*MANIFESTS.glob("models/*.yaml")):
            # A host without a dot, such as `vllm`, is one only in an address.
            start = r"(?<![\w.-])" if "." in host else "(?<=://)"
            self._places[rf"(?i){start}{re.escape(host)}(?!\.?[\w-])"] = REMOVED
        self._keys = [
            value.strip()
            for name, value in os.environ.items()
            if name.endswith(("KEY", "TOKEN", "SECRET", "PASSWORD")) and len(value.strip()) >= SHORTEST_KEY
        ]

    def reply(self, text: str) -> str:
        """A reply with this environment's keys removed, and otherwise as it was graded."""
        for key in self._keys:
            text = text.replace(key, REMOVED)
        return text

    def text(self, text: str) -> str:
        for place, stand_in in self._places.items():
            text = re.sub(place, stand_in, text)
        text = PATH.sub(_last_part, self.reply(text))
        return KEY.sub(lambda key: (key["before"] or "") + REMOVED, text)

    def description(
        self, fields: dict[str, Any], confidential: Collection[str], unasked: Collection[str]
    ) -> dict[str, Any]:
        """The fields of `study.json`, without where the work was done, or what may quote the `unasked`."""
        command = [
            word
            for word in fields["command"]
            if not word.startswith(("--output=", "--store="))
            and not OPERATIONAL.match(word.removeprefix("--set="))
        ]
        arguments = {"command": _arguments(command), "overrides": _arguments(fields["overrides"])}
        changed: dict[str, Any] = self._strings(fields | arguments)
        settings, selectors = changed.get("settings") or {}, changed["selectors"]
        hubs = [model.get("hub") for model in settings.get("models", {}).values()]
        for kind in selectors.keys() & {"models", "methods", "datasets"}:
            # A folder or a file of questions is often named by a relative path, which no pattern can tell.
            selectors[kind] = [
                self.text(name if kind == "methods" or "://" in name or name in hubs else Path(name).name)
                for name in _arguments(fields["selectors"][kind])
            ]
        for run in changed["runs"]:
            if run["dataset"] in unasked and run["failure"]:
                run["failure"] = WITHHELD
        for id in unasked:
            if id in confidential:
                changed["datasets"][id]["confidential"] = True
            own = settings.get("datasets", {}).get(id, {})
            # The built-in errata are public, and `verify` compares the study's with them.
            public = as_json(dataset_spec(id).errata) if id in Catalog().ids("dataset") else None
            if own.get("errata") and own["errata"] != public:
                own["errata"] = WITHHELD
        return changed

    def _strings(self, value: Any, name: str = "") -> Any:
        # Problems are joined by their ids, which therefore stay.
        if name in ("problems", "failed_problems", "checksums"):
            return value
        if isinstance(value, dict):
            return {key: self._strings(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._strings(item, name) for item in value]
        if not isinstance(value, str):
            return value
        return REMOVED if is_secret(f"{name}=", value) else self.text(value)


def _hosts(*files: Path) -> set[str]:
    return {host for file in files if file.exists() for host in SERVER.findall(read_text(file))} - LOOPBACK


def _arguments(words: list[str]) -> list[str]:
    return [PATH_VALUE.sub(_last_part, word) for word in words]


def _last_part(found: re.Match[str]) -> str:
    path = PurePosixPath(found[0])
    return REMOVED if path.parent.name in ("home", "Users") or path.name == Path.home().name else path.name
