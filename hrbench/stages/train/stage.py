"""The `train` stage: finds a recipe's checkpoint in the store, or has a worker train it."""

import logging
import shutil
import subprocess
import sys

from filelock import FileLock

from hrbench.base.child_process import free_port, start_child
from hrbench.base.digests import digest
from hrbench.base.files import read_json, read_text, write_text
from hrbench.engines.devices import claim_gpus
from hrbench.engines.vllm.setup import vllm_environment
from hrbench.errors import RunError, some
from hrbench.jobs.graph import Job
from hrbench.jobs.plan_file import write_plan
from hrbench.jobs.receipts import Receipt, failures_of, write_receipt
from hrbench.models.files import open_model
from hrbench.stages.rollout.failures import Failures
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.stages.train.ungraded import ungraded
from hrbench.store.checkpoint import EXAMPLES_FILE, Checkpoint
from hrbench.study.plan import Plan
from hrbench.study.recipe import Recipe

log = logging.getLogger(__name__)

FAILURE_FILE = "failure.txt"
QUIET = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "TRL_EXPERIMENTAL_SILENCE": "1",
}
"""Environment variables that keep progress bars and warnings out of the log."""
FSDP = [
    "--use_fsdp",
    "--fsdp_version=2",
    "--fsdp_auto_wrap_policy=TRANSFORMER_BASED_WRAP",
    # Each process saves its own part of a step. Gathered, a 9B model's would be 147 GB in one process.
    "--fsdp_state_dict_type=SHARDED_STATE_DICT",
    "--fsdp_reshard_after_forward=true",
]


def open_inputs(plan: Plan, job: Job) -> TrainingInputs:
    return TrainingInputs(plan, job.trainings[0], open_model(plan.study.models[job.model], plan.store), job)


def train(plan: Plan, job: Job, threads: int) -> None:
    inputs = open_inputs(plan, job)
    folder = inputs.folder
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if inputs.left_out or not Checkpoint.find(folder):
            _check_sampling(inputs)
        # Another study may be training the same checkpoint.
        with FileLock(folder / "lock"):
            if Checkpoint.find(folder):
                log.info("%s: the checkpoint is in the store", job.label)
            else:
                for recipe, cause in failures_of(job.needed("train")).items():
                    raise RunError(f"it continues from {recipe}, which failed: {cause}")
                _keep_to_the_same_examples(inputs)
                _run_worker(inputs, threads)
    except RunError as error:
        log.error("training %s failed: %s", inputs.recipe.id, error)
        write_receipt(job, Receipt({inputs.recipe.id: str(error)}))
    else:
        metrics = read_json(folder / "metrics.json", "Write [] in it to go on without its curves.", list)
        left_out = [*inputs.left_out, *ungraded(folder)]
        facts = {"checkpoint": inputs.checkpoint_key, "metrics": metrics, "left_out": left_out}
        write_receipt(job, Receipt(facts=facts))


def _check_sampling(inputs: TrainingInputs) -> None:
    """Raises an error if the problems that failed in all shards together exceed the allowance."""
    failures = Failures(inputs.plan, inputs.job, {inputs.training: inputs.problems}, "sample")
    if cause := failures.runs.get(inputs.training):
        raise RunError(cause)
    if failed := inputs.left_out:
        log.warning(
            "%s: goes on without the problems that failed (%s), whose causes are in %s. "
            "Once any of them succeeds, it is trained again.",
            *(inputs.training, some(failed), inputs.job.needed("sample")[0].log.parent),
        )


def _keep_to_the_same_examples(inputs: TrainingInputs) -> None:
    """Deletes a saved SFT or DPO step if the examples have changed since, as with a new grader."""
    record, state = inputs.folder / EXAMPLES_FILE, inputs.trainer_folder
    examples = digest(sorted(map(digest, inputs.read_examples())))
    is_same = record.exists() and read_text(record) == examples
    if state.exists() and inputs.recipe.algorithm != "grpo" and not is_same:
        log.warning("%s: starts again, since its saved step may be of other examples", inputs.job.label)
        shutil.rmtree(state)
    write_text(record, examples)


def _run_worker(inputs: TrainingInputs, threads: int) -> None:
    job, folder = inputs.job, inputs.folder
    (folder / FAILURE_FILE).unlink(missing_ok=True)
    # The worker sees other cards than this process, and may start after a manifest was edited.
    write_plan(inputs.plan, folder / "plan.json")
    worker = ["-m", "hrbench", "fit", f"--plan={folder / 'plan.json'}", f"--job={job.name}"]
    with claim_gpus(job.gpus, inputs.footprint.fits) as devices:
        environment = {
            **QUIET,
            **vllm_environment(),
            **devices,
            "OMP_NUM_THREADS": str(max(1, threads // inputs.recipe.processes)),
        }
        command = [sys.executable, "-P", *launcher(inputs.recipe), *worker]
        # The worker ends if this process dies, so that a rerun never trains beside it.
        with start_child(command, environment, subprocess.PIPE) as process:
            for line in process.stdout or ():
                log.info("%s", line.decode(errors="replace").rstrip())
            status = process.wait()
    (folder / "plan.json").unlink()
    if (folder / FAILURE_FILE).exists():
        raise RunError(read_text(folder / FAILURE_FILE))
    if not Checkpoint.find(folder):
        raise RunError(
            f"the trainer exited with status {status}; see {job.log}. The same command resumes it."
        )


def launcher(recipe: Recipe) -> list[str]:
    if recipe.processes == 1:
        return []
    return [
        *("-m", "accelerate.commands.launch"),
        # Despite its name, --multi_gpu is also how accelerate starts several processes on a CPU.
        *(FSDP if recipe.sharded else ["--multi_gpu"]),
        f"--num_processes={recipe.processes}",
        "--num_machines=1",
        "--dynamo_backend=no",
        "--main_process_ip=127.0.0.1",
        f"--main_process_port={free_port()}",
    ]
