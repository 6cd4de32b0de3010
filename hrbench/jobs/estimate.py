"""The one estimate of what runs will cost: for `plan`, `claims`, `settle`, `doctor` and the order of jobs."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import numpy as np

from hrbench.claims.quantities import AVERAGE, Quantity
from hrbench.engines.devices import visible_gpus
from hrbench.errors import InputError
from hrbench.jobs.graph import Job, Training
from hrbench.jobs.rehearsal import Lengths, StandIn, apart, is_harmless, rehearse
from hrbench.jobs.remaining import Remaining
from hrbench.models.modes import Mode
from hrbench.models.size import weights_gb
from hrbench.reference.folder import Reference
from hrbench.reference.implications import Implications
from hrbench.results.known_datasets import dataset_size
from hrbench.results.names import Names
from hrbench.results.references import read_sizes
from hrbench.store.ledger import mean
from hrbench.strategies.routing import offered_modes
from hrbench.study.claimed import reference_of
from hrbench.study.footprint import PROMPT_TOKENS, ROUTER_TOKENS
from hrbench.study.runs import Run, distinct

SPEED = 32_000
"""One GPU's tokens a second times the weights in GB, assuming 32 replies at once and reads at 1 TB/s."""
MEASURED, PUBLISHED = "the answers in the store", "the reference's token counts"


@dataclass(frozen=True)
class Load:
    """The work that is left for one model. An unknown is None."""

    model: str
    requests: int | None
    tokens: int | None
    """The tokens that are left to generate, with `training_tokens` among them."""
    trainings: int
    training_samples: int | None
    training_tokens: int | None
    hours: float | None
    """The time of one GPU, or of a host."""
    gpu_hours: float | None
    money: float | None
    basis: Sequence[str]
    """Where the lengths of the answers come from."""
    speed_basis: str | None


class Estimator:
    def __init__(
        self,
        remaining: Remaining,
        speeds: Mapping[str, float] | None = None,
        references: Sequence[Path] = (),
    ) -> None:
        """`speeds` are one GPU's tokens a second by model. `references` take the place of the study's.

        Without `speeds` nobody has asked for a price, so a user's own code is not run to find one.
        """
        self._remaining, self._records = remaining, remaining.jobs.records
        self._study, self._speeds = remaining.plan.study, speeds
        self.references = list(references or filter(None, [self._study.reference_folder]))
        self._rehearsals: dict[object, StandIn] = {}
        self._endless: set[str] = set()
        self.size, self._published = cache(self._dataset_size), cache(self._published_tokens)
        self._entries, self._reply = cache(self._records.of_trace), cache(self._plain_reply)
        self._outcomes = cache(self._both_outcomes)

    @cached_property
    def reference(self) -> tuple[Reference, Names]:
        return reference_of(self._study, self.references)

    @cached_property
    def _implications(self) -> Implications | None:
        # A fault in the reference is the report's to tell, and holds up no run.
        with suppress(InputError):
            return Implications(self.reference[0].numbers)
        return None

    def _published_tokens(self, run: Run) -> float | None:
        for dataset in (run.dataset, AVERAGE):
            if implied := self._implications:
                bound = implied.best(Quantity(*run.key[:2], dataset, "tokens", self.reference[1].baselines))
                if bound and bound.middle > 0:
                    return bound.middle
        return None

    def _dataset_size(self, dataset: str) -> int | None:
        with suppress(InputError):
            return dataset_size(self._study.datasets[dataset]) or read_sizes(self.references).get(dataset)
        return None

    def loads(self, runs: Sequence[Run], *, afresh: bool = False) -> list[Load]:
        """What is left of these runs and their training, or with `afresh` what their answers cost in all."""
        models = distinct(runs, "model")
        return [self._load(id, [run for run in runs if run.model == id], afresh=afresh) for id in models]

    def total(self, loads: Sequence[Load]) -> dict[str, Any]:
        """`days` are this machine's, and leave out a host whose speed is not known."""
        study, left = self._study, [load for load in loads if load.tokens != 0]
        hosted = [load for load in left if study.models[load.model].hosted]
        own_gpus = study.local_engine.takes_gpus and not study.engine.url
        gpu_hours, gpus = total(load.gpu_hours for load in loads), len(visible_gpus()) if own_gpus else 1
        here = gpu_hours and (gpu_hours / gpus if gpus else None)
        hours = None if here is None else max([here, *(load.hours or 0 for load in hosted)])
        paid = [load.money for load in left if load in hosted or load.money is not None]
        return {
            "tokens": total(load.tokens for load in loads),
            "gpu_hours": gpu_hours,
            "days": hours / 24 if hours else None if left else 0,
            "money": total(paid) if paid or any(load.money == 0 for load in loads) else None,
        }

    def _load(self, model: str, runs: Sequence[Run], *, afresh: bool) -> Load:
        spec, methods = self._study.models[model], distinct(runs, "method")
        trainers = [job for job in self._remaining.untrained if job.model == model and not afresh]
        trainers = [job for job in trainers if job.trainings[0].method in methods]
        requests, read, tokens = self._answering(runs, afresh=afresh)
        samples, sampled, trained = self._training(trainers)
        speed, speed_basis = self._speed(model)
        # A token's step of training takes about as long as generating one does.
        work = tokens + sampled + trained
        hours = work and _known(work / (speed or math.nan) / 3600)
        left = [run for run in runs if afresh or self._left(run) != []]
        bill = spec.price.of(read + samples * PROMPT_TOKENS, tokens + sampled) if spec.price else math.nan
        judging = self._judging(left)
        return Load(
            model,
            _whole(requests),
            _whole(tokens + sampled),
            len(trainers),
            _whole(samples),
            _whole(sampled),
            hours,
            0 if spec.hosted else hours,
            _known(bill + judging) if spec.price or spec.hosted else judging or None,
            list(dict.fromkeys(self._answer(run)[1] for run in left)),
            speed_basis if work else None,
        )

    def _judging(self, runs: Sequence[Run]) -> float:
        """The money for a judge that has a price. It reads what the rules reject, taken as half."""
        money = 0.0
        for run in runs:
            if (judge := self._study.judge_of(run.dataset)) and judge.model.price:
                read = min(self._answer(run)[0], judge.characters.get("response", math.inf) / 4)
                each = judge.model.price.of(PROMPT_TOKENS + read, judge.max_tokens)
                money += each * len(self._left(run) or ()) / 2
        return money

    def _answering(self, runs: Sequence[Run], *, afresh: bool) -> tuple[float, float, float]:
        """The requests, input tokens and new tokens. A run pays only for what it adds to each trace."""
        left = {run: self._places(run) if afresh else self._left(run) for run in runs}
        if None in left.values():
            return math.nan, math.nan, math.nan
        if not any(left.values()):
            return 0, 0, 0
        most = 1 + max(max(self._places(run) or left[run] or [0]) for run in runs)
        made: dict[object, Any] = defaultdict(lambda: np.zeros(most))
        uses = {
            run: [
                (made[run.dataset, run.repeat, each.sure, trace], trace, length)
                for each in self._outcomes(run)
                for trace, length in each.traces.items()
            ]
            for run in runs
        }
        for run in () if afresh else runs:
            done = list(set(self._places(run) or ()) - set(left[run] or ()))
            for have, trace, length in uses[run]:
                have[done] = np.maximum(have[done], length)
                for entry in self._entries(run, trace):
                    # Under a higher cap, the replies that were cut off go on.
                    whole = not entry.cut_off or entry.cap >= self._study.sampling(run).max_tokens
                    places = [place for place in entry.places if place < most]
                    have[places] = np.maximum(have[places], math.inf if whole else mean([entry], "tokens"))
        requests = read = tokens = 0.0
        # The plainest runs go first, since their lengths are those of the traces themselves.
        for run in sorted(runs, key=lambda run: (len(uses[run]), -self._charged(run))):
            entries, places, asked, added = self._remaining.entries[run], [*(left[run] or ())], 0.0, 0.0
            for have, _, length in uses[run]:
                missing = np.maximum(length - have[places], 0) / 2
                asked, added = asked + np.count_nonzero(missing) / 2, added + missing.sum()
                have[places] = np.maximum(have[places], length)
            requests += asked
            read += asked * (
                mean(entries, "input_tokens") / (mean(entries, "requests") or 1) or PROMPT_TOKENS
            )
            tokens += added and added * self._answer(run)[0] / self._charged(run)
        return requests, read, tokens

    def _answer(self, run: Run) -> tuple[float, str]:
        """The tokens that one answer is charged, and where that figure comes from."""
        if entries := self._remaining.entries[run]:
            return mean(entries, "tokens"), MEASURED
        if any(each.guessed for each in self._outcomes(run)) and not self._published(run):
            return self._charged(run), f"a whole reply for {run.method}, which could not be rehearsed"
        basis, cap = self._reply(run, Mode.THINK)[1], self._study.sampling(run).max_tokens
        if MEASURED in (basis, self._reply(run, Mode.NO_THINK)[1]):
            return self._charged(run), MEASURED if basis == MEASURED else f"{MEASURED}, or else {basis}"
        published = self._published(run)
        if published and published <= cap * max(each.calls for each in self._outcomes(run)):
            return published, PUBLISHED
        return self._charged(run), basis

    def _charged(self, run: Run) -> float:
        return fmean(each.charged for each in self._outcomes(run))

    def _both_outcomes(self, run: Run) -> list[StandIn]:
        """What the strategy does with a sure model and with a doubtful one, which count half each."""
        lengths = Lengths(self._reply(run, Mode.THINK)[0], self._reply(run, Mode.NO_THINK)[0])
        return [self._rehearse(run, lengths, sure) for sure in (True, False)]

    def _rehearse(self, run: Run, lengths: Lengths, sure: bool, plain: Mode | None = None) -> StandIn:
        def play(*, guess: bool = False) -> StandIn:
            return asyncio.run(rehearse(self._study, run, lengths, sure, plain, guess=guess))

        sampling = self._study.sampling(run), *self._study.mode_sampling(run).items()
        if (key := (run.model, plain or run.method, sampling, lengths, sure)) not in self._rehearsals:
            if plain or is_harmless(self._study.method(run.model, run.method)):
                played: StandIn | None = play()
            elif self._speeds is None or run.method in self._endless or not (played := apart(play)):
                self._endless.add(run.method)
                played = play(guess=True)
            self._rehearsals[key] = cast(StandIn, played)
        return self._rehearsals[key]

    def _plain_reply(self, run: Run, mode: Mode) -> tuple[int, str]:
        """The length of the model's plain reply in a mode, and where that figure comes from."""
        study, cap = self._study, self._study.sampling(run).max_tokens
        traces = self._rehearse(run, Lengths(1, 1), True, mode).traces
        if entries := [entry for trace in traces for entry in self._entries(replace(run, repeat=0), trace)]:
            entries = [entry for entry in entries if entry.cap == max(each.cap for each in entries)]
            # A reply that was cut off is taken to run as long again.
            more = mean(entries, "cut_off") * max(0, min(entries[0].cap, cap - entries[0].cap))
            return max(1, min(cap, math.ceil(mean(entries, "tokens") + more))), MEASURED
        baseline = study.baselines.get(mode.name, "full_think" if mode == Mode.THINK else mode.name)
        guesses = [(self._published(replace(run, method=baseline)), PUBLISHED)]
        if own := study.estimate:
            guesses += [((mode != Mode.THINK and own.no_think_tokens) or own.tokens, own.basis)]
        known = ((round(tokens), basis) for tokens, basis in guesses if tokens and tokens < cap)
        return next(known, (cap, "every reply at its cap"))

    def _places(self, run: Run) -> Sequence[int] | None:
        return self._remaining.places(run, self.size(run.dataset))

    def _left(self, run: Run) -> Sequence[int] | None:
        return self._remaining.left(run, self.size(run.dataset))

    def _training(self, trainers: Sequence[Job]) -> tuple[float, float, float]:
        """The rollouts to sample, the tokens of those and of GRPO's policy, and the tokens to train on."""
        if not trainers:
            return 0, 0, 0
        study, generated, trained = self._study, 0.0, 0.0
        rollouts: dict[object, tuple[float, float]] = {}
        # The whole study's datasets give the lengths, so that no selection changes a training's price.
        runs = {run.dataset: run for run in reversed(study.runs) if run.model == trainers[0].model}.values()
        think, direct = (
            fmean(self._reply(run, mode)[0] for run in runs) for mode in (Mode.THINK, Mode.NO_THINK)
        )
        for job in trainers:
            recipe = study.recipes[job.trainings[0].recipe]
            size = self.size(recipe.dataset)
            problems = min(filter(None, (size, recipe.limit_under(study.train_limit))), default=math.nan)
            cap, optimiser = recipe.rollouts.sampling.max_tokens, recipe.optimiser
            if not all(need.receipt.exists() for need in job.needed("sample")):
                for (kind, mode), count in self._kinds_of_rollout(job.trainings[0]).items():
                    length = min(cap, mode.budget or cap, direct if mode == Mode.NO_THINK else think)
                    # Recipes share the rollouts of one kind, as far as they draw them alike.
                    drawn = recipe.dataset, recipe.rollouts.sampling, kind, mode
                    rollouts |= {(drawn, repeat): (problems, length) for repeat in range(count)}
            rows = {"sft": 1, "dpo": 2, "grpo": optimiser.group_size}.get(recipe.algorithm, 0)
            length = min(cap, {"router": ROUTER_TOKENS, "draft": direct}.get(recipe.task, think))
            trained += (seen := problems * optimiser.epochs * rows * length)
            generated += seen * (recipe.algorithm == "grpo")
        sampled = sum(problems * length for problems, length in rollouts.values())
        return sum(problems for problems, _ in rollouts.values()), sampled + generated, trained

    def _kinds_of_rollout(self, training: Training) -> dict[tuple[str, Mode], int]:
        """The rollouts of each prompt and mode that a recipe draws for one problem, Full-Think's included."""
        recipe = self._study.recipes[training.recipe]
        kinds, samples = [("", Mode.THINK)], recipe.rollouts.samples
        match recipe.task:
            case "depth":
                budgets = map(Mode.within, recipe.rollouts.budgets)
                kinds += [("depth", mode) for mode in (Mode.NO_THINK, *budgets, Mode.ADAPTIVE)]
            case "router":
                forms = [each.reply for each in self._study.prompts(training.model, training.method).values()]
                kinds += [("router", mode) for form in filter(None, forms) for mode in offered_modes(form)]
            case "draft" | "concise":
                kinds += [(recipe.prompts.get("concise", ""), Mode.NO_THINK)]
            case "units":
                return {kinds[0]: samples, ("trace", Mode.THINK): 1}
        return dict.fromkeys(kinds, samples)

    def _speed(self, model: str) -> tuple[float | None, str | None]:
        """A model's tokens a second on one GPU or at its host, and where that figure comes from."""
        models, given = self._study.models, self._speeds or {}
        if speed := given.get(model) or self._records.speed(model):
            return speed, "as given" if model in given else "as measured"
        if models[model].hosted or not (weights := weights_gb(models[model])):
            return None, None
        for other in (id for id in (*given, *models) if not models[id].hosted):
            if (speed := given.get(other) or self._records.speed(other)) and weights_gb(models[other]):
                return speed * weights_gb(models[other]) / weights, f"scaled by size from that of {other}"
        if self._study.local_engine.takes_gpus:
            return SPEED / weights, f"assumed at {SPEED:,} tokens a second, divided by the weights in GB"
        return None, None


def total(values: Iterable[float | None]) -> float | None:
    """A sum, which is unknown if any part is."""
    values = list(values)
    return None if None in values else sum(filter(None, values))


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _whole(value: float) -> int | None:
    return None if math.isnan(value) else round(value)
