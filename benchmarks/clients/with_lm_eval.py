"""lm-eval at its fastest: its API model alone, with no task index, tokenizer, scoring or output files.

python with_lm_eval.py URL BODIES CONCURRENCY [CACHE]
"""

import json
import sys
from pathlib import Path

from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM
from lm_eval.models.openai_completions import LocalCompletionsAPI

url, path, concurrency, *cache = sys.argv[1:]
bodies = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
model = LocalCompletionsAPI(
    base_url=f"{url}/completions",
    model=bodies[0]["model"],
    tokenizer_backend=None,
    num_concurrent=int(concurrency),
    timeout=3600,
)
settings = {"max_gen_toks": bodies[0]["max_tokens"], "temperature": 0, "until": []}
requests = [Instance("generate_until", {}, (body["prompt"], settings), i) for i, body in enumerate(bodies)]
replies = (CachingLM(model, cache[0]) if cache else model).generate_until(requests)
assert len(replies) == len(bodies)
