"""A domain, an engine kind and a column are each added in one place, and the rest of the package follows."""

import asyncio

import pytest

from hrbench.base.problem import Problem
from hrbench.domains.grader import Grader
from hrbench.domains.rules import DOMAINS, extract_answer
from hrbench.errors import InputError
from hrbench.graders.grade import Output
from hrbench.graders.spec import GradingSpec
from hrbench.manifests.schema import check, load_schema


def test_the_schema_lists_the_domains():
    assert load_schema("dataset")["properties"]["domain"]["enum"] == list(DOMAINS)


def test_an_unknown_domain_is_an_error_and_is_not_graded_by_equality():
    async def grade():
        async with Grader() as grader:
            await grader.grade(Problem("1", "", "maths", "7"), Output("7", "7", False), GradingSpec())

    prompt = {"kind": "prompt", "user": "?", "domains": {"maths": {"user": "!"}}}
    for use in (
        lambda: asyncio.run(grade()),
        lambda: extract_answer("7", "maths"),
        lambda: check(prompt, "prompt", "mine.yaml"),
    ):
        with pytest.raises(InputError, match=r"'maths' is not valid\. Did you mean 'math'"):
            use()
