import pytest

from tests.report import studies


@pytest.fixture(scope="session")
def troubled(tmp_path_factory):
    return studies.troubled(tmp_path_factory.mktemp("troubled"))


@pytest.fixture(scope="session")
def wide(tmp_path_factory):
    return studies.wide(tmp_path_factory.mktemp("wide"))


@pytest.fixture(scope="session")
def settled(tmp_path_factory):
    return studies.settled(tmp_path_factory.mktemp("settled"))
