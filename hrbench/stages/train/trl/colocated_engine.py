"""GRPO's engine on a GPU: the vLLM that TRL keeps beside the policy, and loads each step's weights into."""

import asyncio
from typing import Any

from hrbench.engines.request import TOP_LOGPROBS, Generation, Request
from hrbench.engines.vocabulary import Vocabulary, normalised_entropy
from hrbench.errors import RunError

GATHER_SECONDS = 0.05


class ColocatedEngine:
    """vLLM's offline interface takes whole batches, so requests are gathered until no more come."""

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
