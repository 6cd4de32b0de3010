"""Inspect AI, with no scorer and no display. It speaks the chat protocol, so it is given the bare questions.

python with_inspect.py URL PROBLEMS CONCURRENCY MODEL MAX_TOKENS
"""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model

url, path, concurrency, name, max_tokens = sys.argv[1:]
samples = [
    Sample(json.loads(line)["problem"]) for line in Path(path).read_text(encoding="utf-8").splitlines()
]
(log,) = inspect_ai.eval(
    inspect_ai.Task(samples),
    model=get_model(f"openai-api/local/{name}", base_url=url, api_key="none"),
    max_connections=int(concurrency),
    max_tokens=int(max_tokens),
    temperature=0,
    display="none",
)
assert log.status == "success", log.error
