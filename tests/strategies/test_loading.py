import pytest

from hrbench.errors import InputError
from hrbench.manifests.catalog import Catalog
from hrbench.strategies.spec import MethodSpec


def test_an_annotation_that_is_imported_only_for_type_checkers_is_named(tmp_path):
    (tmp_path / "mine.py").write_text('async def answer(question: "Question", model): ...')
    (tmp_path / "mine.yaml").write_text(
        "kind: method\nextends: routing\nstrategy: mine.py:answer\n"
        "roles: null\nprompts: null\nparameters: null\n"
    )
    with pytest.raises(InputError, match=r"strategy: .*'Question' is not defined"):
        MethodSpec.from_manifest(Catalog().load("method", str(tmp_path / "mine.yaml"), "test"))
