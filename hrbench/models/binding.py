"""What a run decides about every call to a model, local or hosted."""

from dataclasses import replace

from hrbench.engines.request import Sampling
from hrbench.models.prompts import Prompt, Question
from hrbench.models.template import Message


class CallSettings:
    sampling: Sampling
    plain: Prompt
    instruction: Prompt

    def messages(self, question: Question, prompt: Prompt | None) -> list[Message]:
        instruction = self.instruction.messages(question)[-1]["content"]
        return (prompt or self.plain).messages(question, instruction)

    def cap(self, max_tokens: int | None) -> int:
        """The token cap of one call, which may lower the run's cap but never raise it."""
        return min(max_tokens or self.sampling.max_tokens, self.sampling.max_tokens)

    def sampling_with(self, max_tokens: int | None, temperature: float | None) -> Sampling:
        sampling = replace(self.sampling, max_tokens=self.cap(max_tokens))
        return sampling if temperature is None else replace(sampling, temperature=temperature)
