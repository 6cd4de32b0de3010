"""The training examples for each skill, drawn afresh at every step."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from tokenizers import Tokenizer

from tools.miniature import replies
from tools.miniature.problems import MODULUS, Problem, draw_problem
from tools.miniature.prompts import Prompts
from tools.miniature.replies import CLOSE_THINKING, END
from tools.miniature.tokenizer import LARGEST_NUMBER

# Long chains are rare, so that even thinking fails on some of them.
LENGTH_WEIGHTS = {1: 8, 2: 16, 3: 18, 4: 18, 5: 18, 6: 17, 7: 3, 8: 1.2, 9: 0.5}
CODE_LENGTHS = range(1, 6)
CODE_SHARE = 0.15
SLIP_RATE = 0.2
CUT_RATE = 0.35
# Random labels keep the depth choice and the router unsaturated, which leaves fine-tuning room to move them.
LABEL_NOISE = 0.15
LONGEST_BUDGET_ROUTE = 4
TERSE_BELOW_BUDGET = 32

# Loss weights: text that the model only reads, text that it writes, and answers with no steps to copy from.
READ, WRITE, UNAIDED = 0.0, 1.0, 2.0


@dataclass(frozen=True)
class Example:
    ids: list[int]
    weights: list[float]


@dataclass(frozen=True)
class Draft:
    """What the model in training answered without thinking."""

    problem: Problem
    text: str

    @property
    def correct(self) -> bool:
        return self.text == replies.answer(self.problem, self.problem.result)


Span = tuple[str | list[int], float]


class Curriculum:
    def __init__(
        self, prompts: Prompts, tokenizer: Tokenizer, held_out: Collection[Problem], seed: int
    ) -> None:
        self._prompts = prompts
        self._tokenizer = tokenizer
        self._held_out = frozenset(held_out)
        self._rng = Random(f"curriculum {seed}")

    def problem(self) -> Problem:
        rng = self._rng
        while True:
            if rng.random() < CODE_SHARE:
                problem = draw_problem(rng, rng.choice(CODE_LENGTHS), is_code=True)
            else:
                problem = draw_problem(rng, *rng.choices(list(LENGTH_WEIGHTS), list(LENGTH_WEIGHTS.values())))
            if problem not in self._held_out:
                return problem

    def direct(self, problem: Problem) -> Example:
        """A no-think answer. It stops short of the end token, since `_doubt` teaches what follows."""
        prompt = self._prompt(self._solving_prompt(), problem, think=False)
        return self._example(prompt, (replies.answer(problem, problem.result), UNAIDED))

    def reasoning(self) -> list[Example]:
        """One step's examples of the skills whose targets follow from the problem alone."""
        mix = [(self._think, 11), (self._terse, 4), (self._budgeted, 2), (self._estimate, 1)]
        return [skill(self.problem()) for skill, count in mix for _ in range(count)]

    def introspection(self, drafts: Sequence[Draft]) -> list[Example]:
        """One step's examples of the skills whose targets depend on what the model itself gets wrong."""
        mix = [(self._doubt, 5), (self._route, 3), (self._choose_depth, 3), (self._review, 1)]
        skills = [skill for skill, count in mix for _ in range(count)]
        return [skill(draft) for skill, draft in zip(skills, drafts, strict=False)]

    def _think(self, problem: Problem) -> Example:
        prompt = self._prompt(self._solving_prompt(), problem, think=True)
        return self._example(prompt, *self._thinking(problem, terse=False))

    def _terse(self, problem: Problem) -> Example:
        think = self._rng.random() < 0.5
        prompt = self._prompt(self._rng.choice(["chain_of_draft", "sketch_of_thought"]), problem, think=think)
        if think:
            return self._example(prompt, *self._thinking(problem, terse=True))
        lines, values = self._steps(problem, terse=True, slip_rate=SLIP_RATE)
        return self._example(prompt, (f"{lines}\n{replies.answer(problem, values[-1])}{END}", WRITE))

    def _budgeted(self, problem: Problem) -> Example:
        name = self._rng.choice(["tale_solve", "budget_guidance", "tale_single"])
        if name == "tale_single":
            budget = _tokens_needed(problem)
        elif self._rng.random() < 0.8:
            budget = self._rng.randint(1, LARGEST_NUMBER)
        else:
            budget = round(2 ** self._rng.uniform(6, 15))
        prompt = self._prompt(name, problem, think=True, budget=budget)
        return self._example(prompt, *self._thinking(problem, terse=budget < TERSE_BELOW_BUDGET))

    def _estimate(self, problem: Problem) -> Example:
        prompt = self._prompt("tale_estimate", problem, think=False)
        return self._example(prompt, (f"[[{_tokens_needed(problem)}]]{END}", WRITE))

    def _doubt(self, draft: Draft) -> Example:
        prompt = self._prompt(self._solving_prompt(), draft.problem, think=False)
        ending = END if draft.correct else f"\n{replies.DOUBT}{END}"
        return self._example(prompt, (draft.text, READ), (ending, WRITE))

    def _route(self, draft: Draft) -> Example:
        if self._rng.random() < LABEL_NOISE:
            route = self._rng.choice(list(replies.ROUTES))
        elif draft.correct:
            route = "no_think"
        else:
            route = "budget" if len(draft.problem.steps) <= LONGEST_BUDGET_ROUTE else "think"
        prompt = self._prompt("router", draft.problem, think=False)
        return self._example(prompt, (replies.ROUTES[route] + END, WRITE))

    def _choose_depth(self, draft: Draft) -> Example:
        problem = draft.problem
        prompt = self._prompt("choose_depth", problem, think=True)
        skip = self._rng.random() < 0.5 if self._rng.random() < LABEL_NOISE else draft.correct
        if skip:
            return self._example(
                prompt, (CLOSE_THINKING + replies.answer(problem, problem.result) + END, WRITE)
            )
        return self._example(prompt, *self._thinking(problem, terse=False))

    def _review(self, draft: Draft) -> Example:
        """Check or rate a draft which, like a real one, mostly voices doubt when it is wrong."""
        doubts = self._rng.random() < (0.1 if draft.correct else 0.7)
        answer = f"{draft.text}\n{replies.DOUBT}" if doubts else draft.text
        if self._rng.random() < 0.7:
            name, reply = "self_check", replies.VERDICTS[draft.correct]
        else:
            name, reply = "self_rating", replies.RATINGS[not doubts]
        return self._example(
            self._prompt(name, draft.problem, think=False, answer=answer), (reply + END, WRITE)
        )

    def _thinking(self, problem: Problem, *, terse: bool) -> list[Span]:
        if self._rng.random() < CUT_RATE:
            return self._cut_thinking(problem, terse=terse)
        lines, values = self._steps(problem, terse=terse, slip_rate=SLIP_RATE)
        spans: list[Span] = [(lines + "\n", WRITE)]
        last, result = problem.steps[-1], values[-1]
        # The model re-checks a final product by itself. Any other "Wait" is one that a caller appends.
        waits = [WRITE] if last.is_product and not terse and self._rng.random() < 0.85 else []
        if self._rng.random() < 0.15:
            waits += [READ] * self._rng.choice([1, 1, 2, 3])
        for weight in waits:
            result = last.apply(values[-2])
            line = replies.line(values[-2], last, result, terse=terse)
            spans += [(replies.WAIT, weight), (f"{replies.RECHECK}{line}\n", WRITE)]
        return [*spans, (CLOSE_THINKING.removeprefix("\n") + replies.answer(problem, result) + END, WRITE)]

    def _cut_thinking(self, problem: Problem, *, terse: bool) -> list[Span]:
        """The close marker is only read, or the model would learn to stop early by itself."""
        lines, values = self._steps(problem, terse=terse, slip_rate=0)
        text, last = lines + "\n", problem.steps[-1]
        if last.is_product and not terse:
            text += (
                f"{replies.WAIT}{replies.RECHECK}{replies.line(values[-2], last, values[-1], terse=False)}\n"
            )
        ids = self._encode(text)
        kept = ids[: self._rng.randint(1, len(ids))]
        return [
            (kept, WRITE),
            (CLOSE_THINKING, READ),
            (replies.answer(problem, problem.result) + END, UNAIDED),
        ]

    def _steps(self, problem: Problem, *, terse: bool, slip_rate: float) -> tuple[str, list[int]]:
        """The lines, and the values from the start on. Later lines carry a slip forward."""
        lines, values = [], [problem.start]
        for step in problem.steps:
            slips = step.is_product and self._rng.random() < slip_rate
            value = (step.apply(values[-1]) + (self._rng.randrange(1, MODULUS) if slips else 0)) % MODULUS
            lines.append(replies.line(values[-1], step, value, terse=terse))
            values.append(value)
        return "\n".join(lines), values

    def _solving_prompt(self) -> str:
        return "routed_solve" if self._rng.random() < 0.25 else "plain"

    def _prompt(self, name: str, problem: Problem, *, think: bool, **fields: object) -> Span:
        return self._prompts.render(name, think=think, problem=problem.text, **fields), READ

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _example(self, *spans: Span) -> Example:
        example = Example([], [])
        for content, weight in spans:
            ids = self._encode(content) if isinstance(content, str) else content
            example.ids.extend(ids)
            example.weights.extend([weight] * len(ids))
        return example


def _tokens_needed(problem: Problem) -> int:
    """Six tokens a line, and eight to close the block and answer."""
    return 6 * len(problem.steps) + 8
