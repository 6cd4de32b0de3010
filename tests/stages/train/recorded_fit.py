"""Runs the real trainer's process and records what it does: `recorded_fit.py STUDY METHOD:VARIANT …`.

One start serves many trainings, since importing torch takes longer than any of them.
"""

import os
import sys
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

import torch
from torch.distributed.tensor import DTensor
from transformers import TrainerCallback

from hrbench.errors import RunError
from hrbench.jobs.graph import Jobs
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.stages.train.stage import open_inputs
from hrbench.stages.train.trl import grpo, trainers
from hrbench.stages.train.trl.trainer_arguments import trainer_settings
from hrbench.stages.train.worker import fit
from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection

PATCHES = {
    "bfloat16": ("hrbench.stages.train.trl.trainer_arguments.mixed_precision", lambda: True),
    "no_reference_patch": (
        "hrbench.stages.train.trl.patches.broadcasting_reference",
        lambda _: nullcontext(),
    ),
    "no_head_patch": ("hrbench.stages.train.trl.patches.average_head_gradient", lambda _: None),
}


class Interrupted(Exception):
    pass


class Recorder(TrainerCallback):
    def __init__(self, record, interrupt):
        self.record, self.interrupt = record, interrupt

    def on_train_begin(self, args, state, control, **_):
        self.record["first_step"] = state.global_step

    def on_pre_optimizer_step(self, args, state, control, model, **_):
        if state.global_step == 0:
            self.record["gradients"] = {
                name: (each.grad.full_tensor() if isinstance(each.grad, DTensor) else each.grad).cpu().clone()
                for name, each in model.named_parameters()
                if each.grad is not None
            }

    def on_save(self, args, state, control, **_):
        if self.interrupt:
            raise Interrupted


def settings(*arguments):
    """Checkpointing is on, as on GPUs. Without clipping, a gradient of the wrong size shows."""
    return trainer_settings(*arguments) | {"gradient_checkpointing": True, "max_grad_norm": 0}


def train(inputs, folder, variant):
    record, build = {}, trainers.build_trainer

    def recorded(*arguments):
        trainer = build(*arguments)
        trainer.add_callback(Recorder(record, interrupt=variant == "resumed" and not record))
        record.update(sharded=trainer.is_fsdp_enabled, first=trainer.is_world_process_zero())
        return trainer

    with ExitStack() as stack:
        stack.enter_context(patch.object(TrainingInputs, "folder", folder))
        stack.enter_context(patch.object(trainers, "build_trainer", recorded))
        for module in (trainers, grpo):
            stack.enter_context(patch.object(module, "trainer_settings", settings))
        if variant in PATCHES:
            stack.enter_context(patch(*PATCHES[variant]))
        if variant == "resumed":
            with suppress(Interrupted):
                fit(inputs)
            torch.distributed.barrier()
        try:
            fit(inputs)
        except RunError as error:
            record["error"] = str(error)
    torch.save(record, folder / f"record{'' if record['first'] else '-other'}.pt")


def share_the_card():
    """NCCL refuses two processes on one card of one host, so each names its own host, reached by loopback."""
    os.environ |= {"NCCL_HOSTID": os.environ["RANK"], "NCCL_SOCKET_IFNAME": "lo", "NCCL_NET": "Socket"}
    barrier = torch.distributed.barrier
    # accelerate would have the second process wait on the second card.
    torch.distributed.barrier = lambda *group, device_ids=None, **more: barrier(
        *group, device_ids=[0], **more
    )


if __name__ == "__main__":
    if "RANK" in os.environ and torch.cuda.device_count() == 1:
        share_the_card()
    study, *wanted = sys.argv[1:]
    jobs = Jobs(make_plan(Selection(study)))
    for method, variant in (each.split(":") for each in wanted):
        job = next(job for job in jobs.of("train") if job.trainings[0].method == method)
        folder = Path("recorded", study, method, variant)
        folder.mkdir(parents=True, exist_ok=True)
        train(open_inputs(jobs.plan, job), folder, variant)
