from functools import cache
from pathlib import Path

import pytest

from tests.project import Project
from tests.scripted_vllm import ScriptedVllm

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Third-party benchmarks, responses and templates, which the repository may not hold."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the third-party test data is not beside this checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def twin(tmp_path_factory):
    """Gives the folder of a model's twin, with the real chat template if that is at hand."""

    @cache
    def folder_of(model):
        from tests.twins.architectures import make_twin

        folder = tmp_path_factory.mktemp(model)
        make_twin(model, folder, SHARED_DATA / "templates")
        return folder

    return folder_of


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder, to write manifests and run commands in."""
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture
def vllm(tmp_path, monkeypatch):
    """Puts a scripted `vllm` command on PATH."""
    return ScriptedVllm.put_on_path(tmp_path / "scripted vllm", monkeypatch)
