from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Third-party benchmarks, responses and templates, which the repository may not hold."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the third-party test data is not beside this checkout")
    return SHARED_DATA
