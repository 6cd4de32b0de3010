"""The vLLM inside GRPO, with stand-ins for it and for the cards."""

import inspect

import pytest
from trl.generation import vllm_generation

from hrbench.errors import RunError
from hrbench.stages.train.trl.colocated_engine import fitted_vllm
from hrbench.study.footprint import Footprint
from tests.gpus import pretend_gpus
from tests.in_process import jobs_of

TRLS = {"max_num_seqs": 256, "max_model_len": 32768, "max_num_batched_tokens": 4096}


def start(project, monkeypatch, llm):
    pretend_gpus(project.folder, monkeypatch, 80, 64, free_gib=[30, 30])
    monkeypatch.setattr(vllm_generation, "LLM", llm, raising=False)
    study = jobs_of(study="paper").plan.study
    with fitted_vllm(Footprint(study.models["qwen3.5-9b"], study.recipes["adaptthink"]).vllm):
        return vllm_generation.LLM(**TRLS)


def test_it_loads_the_language_model_alone_with_the_sequences_that_its_share_holds(project, monkeypatch):
    # 40% of 64 GiB, less 19.5 GB of weights and working memory, at 63 MB a sequence.
    assert start(project, monkeypatch, dict) == TRLS | {"language_model_only": True, "max_num_seqs": 126}


def test_a_start_that_fails_names_its_cause_and_the_recipes_share(project, monkeypatch):
    def refuse(**options):
        raise ValueError("No available memory for the cache blocks.")

    with pytest.raises(RunError, match=r"(?s)vllm_memory.*ValueError: No available memory"):
        start(project, monkeypatch, refuse)


def test_trl_still_starts_it_by_the_name_and_options_that_are_replaced():
    call = inspect.getsource(vllm_generation).partition("self.llm = LLM(")[2]
    assert all(f"{name}=" in call for name in TRLS)
