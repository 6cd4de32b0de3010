"""What training does to the miniature model, over several seeds.

    python benchmarks/training_effect.py FOLDER [--seeds 1 2 3]

For each trained method it gives the greedy reward on unseen problems against the training-free version's
(or Full-Think's). For the nine cells it gives the trainer's own objective before and after: SFT's and DPO's
loss over all their examples, and GRPO's sampled reward on the unseen problems. It also holds each seed's
results to the laptop study's claims. Start with an empty folder, or new seeds.
"""

import argparse
import asyncio
import contextlib
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pandas as pd
import torch
from transformers import AutoModelForCausalLM

from hrbench.api import Outcome, efficiency_reward
from hrbench.cli.main import main as hrbench
from hrbench.data.loading import load_problems
from hrbench.domains.grader import Grader
from hrbench.engines.request import Sampling
from hrbench.engines.transformers.engine import load_engine
from hrbench.graders.grade import Output
from hrbench.graders.spec import GradingSpec
from hrbench.jobs.graph import Jobs
from hrbench.stages.rollout.job_model import open_job_model
from hrbench.stages.rollout.run_strategy import attempt
from hrbench.stages.tables.stage import write_tables
from hrbench.stages.train.stage import open_inputs
from hrbench.stages.train.worker import fit, usable_examples
from hrbench.store.checkpoint import Checkpoint
from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection
from hrbench.workflow.dispatch import run_job

SAMPLES = 4
UNTRAINED = {"pt": "prompt_tuning", "rt": "routing", "spec": "speculative_entropy"}


def log_probabilities(network, examples, half):
    """Of each example's chosen or rejected target, summed over its tokens."""
    rows = [torch.tensor([*example.prompt, *getattr(example, half)]) for example in examples]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    each = network(ids).logits[:, :-1].log_softmax(-1).gather(-1, ids[:, 1:, None])[..., 0]
    spans = zip(each, examples, rows, strict=True)
    return torch.stack(
        [values[len(example.prompt) - 1 : len(row) - 1].sum() for values, example, row in spans]
    )


@torch.no_grad()
def objective(inputs):
    examples = usable_examples(inputs)
    weights = inputs.folder / "weights"
    networks = [
        AutoModelForCausalLM.from_pretrained(path) for path in (inputs.files.deployment.location, weights)
    ]
    chosen = [log_probabilities(network, examples, "chosen") for network in networks]
    if inputs.recipe.algorithm == "sft":
        return [float(-values.sum() / sum(len(example.chosen) for example in examples)) for values in chosen]
    gaps = [
        values - log_probabilities(network, examples, "rejected")
        for values, network in zip(chosen, networks, strict=True)
    ]
    beta = inputs.recipe.optimiser.beta
    return [float(-torch.nn.functional.logsigmoid(beta * (gap - gaps[0])).mean()) for gap in gaps]


async def sampled_reward(inputs, full_think_tokens):
    """GRPO's own objective on the evaluation problems, with the base weights and then the trained ones.

    The trained role samples at the training's temperature, from the same seeds. Other roles are greedy.
    """
    plan, files = inputs.plan, inputs.files
    datasets = {id: load_problems(plan.study.datasets[id]) for id in plan.selection.datasets}
    base = load_engine(files.deployment, files.vocabulary, 256)
    trained = load_engine(
        replace(files.deployment, location=str(inputs.folder / "weights")), files.vocabulary, 256
    )
    greedy = Sampling(max_tokens=inputs.recipe.rollouts.sampling.max_tokens)
    sampled = replace(greedy, temperature=inputs.recipe.optimiser.temperature)
    async with open_job_model(plan, inputs.job) as job_model, Grader(1) as grader:

        async def reward(engine, dataset, problem, repeat):
            roles = dict.fromkeys(inputs.method.roles, job_model.binding(greedy))
            roles[inputs.role] = replace(job_model.binding(sampled, repeat), engine=engine)
            result = await attempt(problem, inputs.method, inputs.prompts, roles)
            reply = result.answer.reply
            grade = await grader.grade(
                problem, Output(reply.answer, reply.text, reply.cut_off), GradingSpec()
            )
            tokens = sum(call.tokens for call in result.calls)
            reference = full_think_tokens[dataset, problem.id]
            return efficiency_reward(Outcome(grade.correct, tokens, reference, result.answer.decision, reply))

        cases = [
            (id, problem, repeat)
            for id, problems in datasets.items()
            for problem in problems
            for repeat in range(SAMPLES)
        ]
        return [
            fmean(await asyncio.gather(*(reward(engine, *case) for case in cases)))
            for engine in (base, trained)
        ]


def run_stages(plan):
    """The workflow's jobs in one process, since most of a tiny job's time is importing torch."""
    jobs = Jobs(plan)
    for job in (job for job in jobs.of() if not job.receipt.exists()):
        if job.stage == "train" and not Checkpoint.find((inputs := open_inputs(plan, job)).folder):
            fit(inputs)
        run_job(jobs, job, 1)
    write_tables(jobs)


def measure(folder, seed, settings):
    config = {"study": "laptop", "datasets": "mini_math,mini_hard", "output": folder}
    plan = make_plan(
        Selection.from_config(config | {"set": [f"overrides.training.*.seed={seed}", *settings]})
    )
    run_stages(plan)
    with contextlib.redirect_stdout(sys.stderr):
        passed = hrbench(["verify", "--strict", *plan.selection.arguments()]) == 0
    problems = pd.read_csv(plan.folder / "problems.csv", dtype={"problem_id": str})
    reference = problems[problems.method == "full_think"].set_index(["dataset", "problem_id"]).tokens
    problems["reward"] = [
        efficiency_reward(
            Outcome(row.correct, row.tokens, reference[row.dataset, row.problem_id], row.decision, None)
        )
        for row in problems.itertuples()
    ]
    means = problems.groupby("method")[["correct", "tokens", "reward"]].mean()
    for job in Jobs(plan).of("train"):
        inputs = open_inputs(plan, job)
        if inputs.recipe.id not in inputs.method.recipes:
            continue
        cell = means.loc[inputs.training.method]
        untrained = means.loc[UNTRAINED.get(inputs.training.method.split("_")[0], "full_think")]
        before = after = None
        if inputs.recipe.task in ("depth", "router", "draft"):
            is_grpo = inputs.recipe.algorithm == "grpo"
            before, after = asyncio.run(sampled_reward(inputs, reference)) if is_grpo else objective(inputs)
        yield {
            "cell": inputs.training.method,
            "seed": seed,
            "accuracy": 100 * cell.correct,
            "tokens": cell.tokens,
            "reward": cell.reward,
            "untrained reward": untrained.reward,
            "objective before": before,
            "objective after": after,
            "claims hold": passed,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the results; its store is reused")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--set", action="append", default=[], help="override a field of the study")
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        table = pd.DataFrame(measure(arguments.folder, seed, arguments.set))
        print(table.round(3).to_string(index=False), flush=True)
