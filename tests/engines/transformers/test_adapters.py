"""LoRA adapters on the transformers engine, also on Qwen3.5's own architecture."""

import asyncio
from dataclasses import replace

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import Qwen3_5Config, Qwen3_5ForConditionalGeneration

from hrbench.engines.adapter_check import check_adapter
from hrbench.engines.request import Request, Sampling, Source
from hrbench.engines.spec import Deployment
from hrbench.engines.transformers.engine import load_engine
from hrbench.errors import RunError
from tests.engines.transformers.test_engine import CONFIGS
from tests.scripted import VOCABULARY

BASE = Request(Source("base", "transformers", "float32"), (5, 6, 7), Sampling(max_tokens=6))
ADAPTED = replace(BASE, source=replace(BASE.source, adapter="sha256:1"))


def saved(folder, *, trained):
    torch.manual_seed(0)
    text = CONFIGS["recurrent"]().to_dict() | {"vocab_size": 128}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 1, "out_hidden_size": 32}
    network = Qwen3_5ForConditionalGeneration(Qwen3_5Config(text_config=text, vision_config=vision)).eval()
    network.save_pretrained(folder / "base")

    def greedy(model):
        return model.generate(torch.tensor([BASE.prompt]), max_new_tokens=6, eos_token_id=3)[0, 3:].tolist()

    expected = [greedy(network)]
    adapted = get_peft_model(
        network, LoraConfig(r=4, lora_alpha=64, target_modules="all-linear", init_lora_weights=not trained)
    )
    adapted.save_pretrained(folder / "adapter")
    return [*expected, greedy(adapted)]


def generate(folder):
    deployment = Deployment(
        str(folder / "base"), None, "float32", 512, adapters={"sha256:1": folder / "adapter"}
    )
    engine = load_engine(deployment, VOCABULARY, 4)

    async def both():
        await check_adapter(engine, VOCABULARY, ADAPTED.source)
        return await asyncio.gather(engine.generate(BASE), engine.generate(ADAPTED))

    return [generation.token_ids for generation in asyncio.run(both())]


def test_one_engine_serves_the_base_and_its_adapter_at_once(tmp_path):
    base, adapted = saved(tmp_path, trained=True)
    assert base != adapted
    assert generate(tmp_path) == [base, adapted]


def test_an_adapter_that_changes_no_logits_is_refused(tmp_path):
    saved(tmp_path, trained=False)
    with pytest.raises(RunError, match="same log-probabilities with the adapter as without"):
        generate(tmp_path)
