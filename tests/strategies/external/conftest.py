import asyncio
from functools import cache

import pytest

from hrbench.manifests.catalog import Catalog
from hrbench.models.prompts import Prompt
from hrbench.models.spec import Markers
from hrbench.strategies.spec import MethodSpec
from tests.scripted import HEADER, OPENING_TEMPLATE, QUESTION, SILENT_TEMPLATE

FAMILIES = {
    "qwen3.5-9b": OPENING_TEMPLATE,
    "smollm3-3b": SILENT_TEMPLATE,
    "gpt-oss-20b": HEADER,
    "seed-oss-36b": HEADER,
}


@pytest.fixture(params=FAMILIES, scope="session")
def family(request):
    """Settings for `scripted_model`: a real model's markers, opened by the prompt or not as on that model."""
    fields = Catalog().load("model", request.param, "test").fields
    return {"markers": Markers(**fields.get("reasoning", {})), "template": FAMILIES[request.param]}


@pytest.fixture(scope="session")
def run():
    """Runs a built-in method with its manifest's prompts and parameters, and any changes to those."""
    catalog = Catalog()

    @cache
    def load(id):
        method = MethodSpec.from_manifest(catalog.load("method", id, "test"))
        return method, {
            name: Prompt.from_fields(prompt, catalog.load("prompt", prompt, "test").fields, prompt)
            for name, prompt in method.prompts.items()
        }

    def run(id, *handles, question=QUESTION, **changes):
        method, prompts = load(id)
        return asyncio.run(method.strategy(question, *handles, **prompts, **{**method.parameters, **changes}))

    return run
