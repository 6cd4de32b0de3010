import json

import pytest

from hrbench.base.paths import MANIFESTS
from hrbench.data.loading import load_problems
from hrbench.data.spec import DatasetSpec
from hrbench.manifests.reading import read_yaml
from hrbench.manifests.schema import check


@pytest.fixture
def spec():
    """A built-in dataset or a user's own, with some fields replaced. None removes a field."""

    def spec(id="own", **changes):
        manifest = MANIFESTS / "datasets" / f"{id}.yaml"
        fields = {"kind": "dataset", "domain": "math"} if id == "own" else read_yaml(manifest)
        fields = {name: value for name, value in (fields | changes).items() if value is not None}
        if "path" in fields:
            fields["path"] = str(manifest.parent / fields["path"])
        check(fields, "dataset", id)
        return DatasetSpec.from_manifest(id, fields)

    return spec


@pytest.fixture
def load(spec, tmp_path):
    """Loads a file of the given text, or of the given records as JSON Lines."""

    def load(content, name="rows.jsonl", id="own", **fields):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_bytes(text.encode())
        return load_problems(spec(id, path=tmp_path / name, **fields))

    return load
