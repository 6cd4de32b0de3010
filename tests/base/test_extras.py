"""The command that adds an extra, for each way of installing the package."""

import json
import shlex
import sys

import pytest

from hrbench.base.extras import install_command, requiring
from hrbench.errors import InputError

METADATA = """Name: hrbench
Version: 0.1.0
Requires-Dist: numpy>=2
Requires-Dist: torch>=2.13; extra == 'local'
Requires-Dist: vllm>=0.32; extra == 'vllm'
"""
PIP = [sys.executable, "-m", "pip", "install"]


@pytest.fixture
def command(tmp_path, monkeypatch):
    def after_installing(installer="pip", **origin):
        record = tmp_path / "site" / "hrbench-0.1.0.dist-info"
        record.mkdir(parents=True)
        (record / "METADATA").write_text(METADATA)
        (record / "INSTALLER").write_text(f"{installer}\n")
        if origin:
            (record / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(record.parent)
        return shlex.split(install_command("local"))

    return after_installing


def test_a_checkout_stays_editable_and_keeps_to_its_lock(command, tmp_path):
    (checkout := tmp_path / "my clone").mkdir()
    words = command(url=checkout.as_uri(), dir_info={"editable": True})
    assert words == [
        *PIP,
        "--constraint",
        f"{checkout}/requirements.lock",
        "--editable",
        f"{checkout}[local]",
    ]


def test_a_wheel_is_named_by_its_file(command, tmp_path):
    (wheel := tmp_path / "it's hrbench.whl").touch()
    assert command(url=wheel.as_uri(), archive_info={}) == [*PIP, f"{wheel}[local]"]


def test_a_git_url_keeps_to_the_commit_that_is_installed(command):
    words = command(url="https://example.org/hrbench.git", vcs_info={"vcs": "git", "commit_id": "abc123"})
    assert words == [*PIP, "hrbench[local] @ git+https://example.org/hrbench.git@abc123"]


def test_a_local_git_url_gets_the_host_that_an_older_pip_asks_for(command, tmp_path):
    words = command(url=tmp_path.as_uri(), vcs_info={"vcs": "git", "commit_id": "abc123"})
    assert words == [*PIP, f"hrbench[local] @ git+file://localhost{tmp_path}@abc123"]


def test_a_wheel_that_is_gone_gives_way_to_the_extras_own_packages(command, tmp_path):
    assert command(url=(tmp_path / "gone.whl").as_uri(), archive_info={}) == [*PIP, "torch>=2.13"]


def test_an_environment_of_uv_has_no_pip(command):
    assert command("uv") == ["uv", "pip", "install", "--python", sys.executable, "torch>=2.13"]


def test_a_missing_module_is_named_with_the_command():
    with pytest.raises(InputError) as caught, requiring("local", "Training"):
        import not_installed  # noqa: F401
    assert (
        str(caught.value) == f"Training needs `not_installed`. Install it with `{install_command('local')}`."
    )
