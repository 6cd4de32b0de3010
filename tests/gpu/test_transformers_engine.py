"""The `transformers` engine on CUDA, held against transformers' own `generate` and forward pass."""

import asyncio
import math
from dataclasses import replace

import pytest
import torch
from peft import LoraConfig, get_peft_model

from hrbench.engines.request import Request, Sampling, Source
from hrbench.engines.spec import Deployment
from hrbench.engines.transformers.engine import load_engine, network_class
from tests.scripted import VOCABULARY

SOURCE = Source("twin", "transformers", "bfloat16")
ENDLESS = replace(VOCABULARY, end_ids=frozenset())
SHAPES = [(1, 9), (12, 2), (5, 40), (70, 5), (2, 1), (7, 11), (3, 6)]
"""The tokens of each prompt and reply, which make rows leave and join a batch."""
REQUESTS = [
    Request(SOURCE, tuple(range(4 + i, 5 + i + length)), Sampling(max_tokens=cap), scored=True)
    for i, (length, cap) in enumerate(SHAPES)
]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not torch.cuda.is_available(), reason="not tried, for want of a GPU: decoding on CUDA"
    ),
]


@pytest.fixture(params=["qwen3.5-9b", "gpt-oss-20b", "seed-oss-36b"])
def folder(request, twin):
    return str(twin(request.param))


def generate(folder, requests, batch_size, dtype="bfloat16", **adapters):
    engine = load_engine(Deployment(folder, None, dtype, 512, adapters=adapters), ENDLESS, batch_size)

    async def main():
        return await asyncio.gather(*map(engine.generate, requests))

    return asyncio.run(main())


def plain(folder, dtype="bfloat16"):
    return network_class(folder).from_pretrained(folder, dtype=dtype).cuda().eval()


def greedy(network, request):
    prompt, cap = torch.tensor([request.prompt]).cuda(), request.sampling.max_tokens
    ids = network.generate(input_ids=prompt, do_sample=False, max_new_tokens=cap, eos_token_id=None)
    return ids[0, len(request.prompt) :].tolist()


@torch.no_grad()
def scores(network, generations):
    """The log-probabilities and entropies of the replies to `REQUESTS`, each read alone in one pass."""
    rows = []
    for request, generation in zip(REQUESTS, generations, strict=True):
        ids = torch.tensor([[*request.prompt, *generation.token_ids]]).cuda()
        logits = network(input_ids=ids).logits[0, len(request.prompt) - 1 : -1].float()
        logprobs = logits.log_softmax(-1).gather(-1, ids[0, len(request.prompt) :, None])[:, 0]
        entropies = torch.special.entr(logits.topk(20).values.softmax(-1)).sum(-1) / math.log(20)
        rows.append(torch.stack([logprobs, entropies]))
    return torch.cat(rows, 1).cpu()


def test_a_greedy_reply_in_bfloat16_is_that_of_generate(folder):
    network = plain(folder)
    replies = [generation.token_ids for generation in generate(folder, REQUESTS, 1)]
    assert replies == [greedy(network, request) for request in REQUESTS]


def test_a_batch_in_bfloat16_is_as_near_to_float32_as_a_plain_forward_pass_is(folder):
    generations = generate(folder, REQUESTS, 3)
    ours = torch.cat([torch.tensor([each.logprobs, each.entropies]) for each in generations], 1)
    exact, rounded = (scores(plain(folder, dtype), generations) for dtype in ("float32", "bfloat16"))
    error, rounding = ((each - exact).abs().mean(1) for each in (ours, rounded))
    assert (error < 3 * rounding).all(), (error, rounding)


def test_a_seed_gives_the_same_sample_again(folder):
    sampling = Sampling(1.5, 0.95, 1.1, max_tokens=12, top_k=20, min_p=0.01, presence_penalty=1)
    requests = [replace(REQUESTS[2], sampling=sampling, sample=i) for i in range(8)]
    first = generate(folder, requests, 8)
    assert first == generate(folder, requests, 8)
    assert len({generation.text for generation in first}) > 3


def test_one_engine_serves_the_base_and_an_adapter_in_bfloat16(twin, tmp_path):
    folder, request = str(twin("qwen3.5-9b")), REQUESTS[5]
    network = plain(folder)
    base = greedy(network, request)
    torch.manual_seed(0)
    lora = LoraConfig(r=4, lora_alpha=64, target_modules="all-linear", init_lora_weights=False)
    adapted = get_peft_model(network, lora)
    adapted.save_pretrained(tmp_path)
    requests = [request, replace(request, source=replace(SOURCE, adapter="trained"))]
    replies = [generation.token_ids for generation in generate(folder, requests, 2, trained=tmp_path)]
    assert replies == [base, greedy(adapted, request)]
    assert replies[0] != replies[1]
