"""GRPO's engine on a GPU: the vLLM that TRL keeps beside the policy, and loads each step's weights into."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from trl.generation import vllm_generation

from hrbench.engines.devices import inspected, visible_gpus
from hrbench.engines.memory import ServerMemory
from hrbench.engines.request import TOP_LOGPROBS, Generation, Request
from hrbench.engines.vllm.failure import remedy
from hrbench.engines.vllm.setup import fitted_options
from hrbench.engines.vocabulary import Vocabulary, normalised_entropy
from hrbench.errors import RunError

GATHER_SECONDS = 0.05


@contextmanager
def fitted_vllm(memory: ServerMemory) -> Iterator[None]:
    """Makes a trainer built in this block configure its vLLM as our servers are, which TRL cannot.

    vLLM passes over the weights that TRL then sends for a vision tower that it has not loaded.
    """
    real = vllm_generation.LLM

    def start(**theirs: Any) -> Any:
        # What is in use is the trainer's own, and every process keeps to the smallest card.
        cards = sorted(
            (replace(gpu, free_gb=None) for gpu in inspected(visible_gpus())), key=lambda gpu: gpu.room_gb
        )
        fitted = fitted_options(memory, cards[:1], theirs["max_num_seqs"])
        options: dict[str, Any] = theirs | {name.replace("-", "_"): value for name, value in fitted.items()}
        # vLLM's warm-up fails on a batch that is longer than all its sequences together.
        longest = options["max_num_seqs"] * options["max_model_len"]
        options["max_num_batched_tokens"] = min(options["max_num_batched_tokens"], longest)
        try:
            return real(**options)
        except Exception as error:
            raise RunError(
                f"vLLM did not start inside the trainer, where the recipe's vllm_memory is its share of each "
                f"GPU.\n  {type(error).__name__}: {error}\n{remedy(str(error))}"
            ) from error

    with patch.object(vllm_generation, "LLM", start):
        yield


class ColocatedEngine:
    """An engine that gathers requests into batches, as vLLM's offline interface requires."""

    def __init__(self, llm: Any, vocabulary: Vocabulary) -> None:
        self._llm = llm
        self._vocabulary = vocabulary
        self._requests: list[Request] = []
        self._batch: asyncio.Task[list[Generation]] | None = None

    async def generate(self, request: Request) -> Generation:
        self._batch = self._batch or asyncio.create_task(self._run())
        place = len(self._requests)
        self._requests.append(request)
        return (await self._batch)[place]

    async def _run(self) -> list[Generation]:
        from vllm import SamplingParams

        count = 0
        while count < (count := len(self._requests)):
            await asyncio.sleep(GATHER_SECONDS)
        requests, self._requests, self._batch = self._requests, [], None
        settings = [
            SamplingParams(
                **vars(request.sampling),
                seed=request.seed,
                stop=list(request.stop),
                stop_token_ids=sorted(self._vocabulary.end_ids),
                skip_special_tokens=False,
                logprobs=TOP_LOGPROBS if request.scored else None,
            )
            for request in requests
        ]
        outputs = self._llm.generate(
            [{"prompt_token_ids": list(request.prompt)} for request in requests], settings, use_tqdm=False
        )
        return [
            self._generation(request, output.outputs[0])
            for request, output in zip(requests, outputs, strict=True)
        ]

    def _generation(self, request: Request, output: Any) -> Generation:
        if output.finish_reason not in ("stop", "length"):
            raise RunError(f"vLLM ended a rollout with the reason {output.finish_reason}.")
        entropies = None
        if request.scored and request.sampling.only_tempers:
            # TRL has vLLM report log-probabilities after temperature. Scaling them back restores the
            # model's own up to a constant, which the entropy's renormalisation removes. Nothing
            # restores them after a cut or a penalty.
            temperature = request.sampling.temperature
            top = [
                sorted(candidate.logprob * temperature for candidate in step.values())[-TOP_LOGPROBS:]
                for step in output.logprobs
            ]
            entropies = normalised_entropy(top)
        return self._vocabulary.generation(
            list(output.token_ids), capped=output.finish_reason == "length", entropies=entropies
        )
