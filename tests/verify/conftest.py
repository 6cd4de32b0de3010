import pytest

from tests.verify.made_up import hrbench_json, results_folder


@pytest.fixture
def verify(tmp_path, capsys):
    """Writes a results folder and its reference, and gives the status and JSON of `hrbench verify`."""

    def verify(runs, numbers="", claims=None, flags=(), **fields):
        folder = results_folder(tmp_path, runs, numbers, claims, **fields)
        return hrbench_json(capsys, "verify", "--results", folder, *flags)

    return verify
