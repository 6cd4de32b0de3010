import asyncio

import pytest

from hrbench.domains.grader import Grader
from hrbench.graders.markers import split_response
from hrbench.graders.spec import GradingSpec


@pytest.fixture(scope="session")
def grade():
    """Grades a raw response. All tests share one grader, so that its math worker starts once."""
    with asyncio.Runner() as runner:
        grader = runner.run(Grader(workers=1).__aenter__())

        def grade(problem, response, *, cut_off=False, **settings):
            output = split_response(response, cut_off=cut_off)
            return runner.run(grader.grade(problem, output, GradingSpec(**settings)))

        yield grade
        runner.run(grader.__aexit__())
