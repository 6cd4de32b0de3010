"""Checks that an engine really applies an adapter. vLLM has been reported to load some and do nothing."""

from dataclasses import replace

from hrbench.engines.request import Engine, Request, Sampling, Source
from hrbench.engines.vocabulary import Vocabulary
from hrbench.errors import RunError

PROBE = "What is 17 + 25? Work it out, and then check the result."
PROBE_TOKENS = 16


async def check_adapter(engine: Engine, vocabulary: Vocabulary, source: Source) -> None:
    """Compares replies with and without the adapter, in turn, so that batch rounding cannot differ."""
    request = Request(source, vocabulary.encode(PROBE), Sampling(max_tokens=PROBE_TOKENS), scored=True)
    if await engine.generate(request) == await engine.generate(
        replace(request, source=replace(source, adapter=None))
    ):
        raise RunError(
            f"the {source.engine} engine gives the same log-probabilities with the adapter as without, so "
            "it would measure the base model. Train all weights, or use another engine."
        )
