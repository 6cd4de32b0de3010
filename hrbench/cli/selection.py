"""The flags that pick a study and its runs, which most commands share."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from hrbench.jobs.graph import Job, Jobs
from hrbench.jobs.plan_file import read_plan
from hrbench.study.plan import Plan, make_plan
from hrbench.study.selection import LISTS, Selection

OPTIONS = {
    "study": ("NAME", "a built-in study, or the path of a manifest (default: paper)"),
    "table": ("IDS", "only the runs of these tables"),
    "claim": ("IDS", "only the runs that these claims need"),
    "models": ("IDS", "only these models, separated by commas"),
    "methods": ("IDS", "only these methods; training_free names all that need no training"),
    "datasets": ("IDS", "only these datasets; in the study scratch, also a file of questions or a manifest"),
    "basis": ("NAMES", "only runs of this basis: paper, inferred or calibration"),
    "problems": ("IDS", "only these problems, by the ids that problems.csv gives them"),
    "limit": ("N", "only the first N problems of each dataset, in a seeded order"),
    "repeats": ("N", "answer each problem N times, in place of the study's repeats"),
    "train_limit": ("N", "train on the first N problems only"),
    "engine": ("KIND", "vllm or transformers, in place of the study's"),
    "shards": ("N", "split each model's problems into N jobs (default: as many as the GPUs can serve)"),
    "judge": ("BOOL", "false grades without the study's LLM judge, and the report says so"),
    "token_ceiling": ("N", "send a hosted model nothing more once the store has spent N tokens on it"),
    "price": ("IN,OUT", "money for a million input and output tokens, which gives each answer a cost"),
    "switch": ("NAMES", "turn on these switches of the study, and write to a folder of their own"),
    "set": ("FIELD=VALUE", "override a field of the study, such as sampling.max_tokens=512; may be repeated"),
    "output": ("DIR", "the folder of all results (default: results)"),
    "store": ("DIR", "the store of generations and checkpoints (default: results/store)"),
}


def add_selection_arguments(parser: argparse.ArgumentParser, names: Iterable[str] | None = None) -> None:
    """Adds the selection's flags. A command that reads results gives the `names` that it filters by."""
    group = parser.add_argument_group("selection")
    for name in names or OPTIONS:
        metavar, text = OPTIONS[name]
        if name == "methods" and not names:
            text += "; file.py:function adds your own, and method[k=1|2] is a sweep"
        if name == "models" and not names:
            text += "; the study scratch also takes a hub id, a folder or a server's URL"
        action = "append" if name in (*LISTS, "switch", "set") else "store"
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=text, action=action)


def add_results_argument(parser: argparse.ArgumentParser, what: str) -> None:
    text = f"{what} (default: the latest under results/)"
    parser.add_argument("results", metavar="RESULTS", type=Path, nargs="?", help=text)


def add_retry_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--retry-failed", action="store_true", help="send again the requests that a host or a server refused"
    )


def config_from(arguments: argparse.Namespace) -> dict[str, str | list[str]]:
    return {name: value for name in OPTIONS if (value := getattr(arguments, name)) is not None}


def plan_from(arguments: argparse.Namespace) -> Plan:
    retry = {"retry_failed": getattr(arguments, "retry_failed", False)}
    doctor = {"doctor": not getattr(arguments, "no_doctor", False)}
    return make_plan(Selection.from_config(config_from(arguments) | retry | doctor))


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plan", type=Path, required=True, help="a workflow's plan file")
    parser.add_argument("--job", required=True, help="the job's name")
    parser.add_argument("--threads", type=int, default=1)


def job_from(arguments: argparse.Namespace, stage: str) -> tuple[Jobs, Job]:
    jobs = Jobs(read_plan(arguments.plan))
    return jobs, jobs.find(stage, arguments.job)
