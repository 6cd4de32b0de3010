"""Trainer callbacks: which saved states are whole, and progress as plain lines."""

import logging
import shutil
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from hrbench.base.files import sync_folder
from hrbench.stages.rollout.progress import SECONDS_BETWEEN_LINES

log = logging.getLogger(__name__)

MARK = "saved"


def last_saved(folder: Path) -> str | None:
    """The newest trainer state that was saved completely. A kill may have left a newer, partial one."""
    states = [mark.parent for mark in folder.glob(f"checkpoint-*/{MARK}")]
    newest = max(states, key=lambda state: int(state.name.removeprefix("checkpoint-")), default=None)
    if newest:
        log.info("resuming from %s", newest)
    return str(newest) if newest else None


class MarkSaved(TrainerCallback):  # type: ignore[misc]
    def __init__(self, accelerator: Any) -> None:
        self._accelerator = accelerator

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            folder = Path(args.output_dir) / f"checkpoint-{state.global_step}"
            sync_folder(folder)
            (folder / MARK).touch()
            sync_folder(folder)
            # Older states are deleted only now, so that a kill always leaves a whole one.
            for other in set(folder.parent.glob("checkpoint-*")) - {folder}:
                shutil.rmtree(other)


class ReportProgress(TrainerCallback):  # type: ignore[misc]
    def __init__(self, label: str) -> None:
        self._label = label

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._first_step = state.global_step
        self._start = self._last_line = time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        now, left = time.monotonic(), state.max_steps - state.global_step
        if (
            "loss" in logs
            and state.is_world_process_zero
            and (not left or now - self._last_line > SECONDS_BETWEEN_LINES)
        ):
            self._last_line = now
            values = ", ".join(f"{name} {logs[name]:.4g}" for name in ("loss", "reward") if name in logs)
            remaining = timedelta(
                seconds=round((now - self._start) / (state.global_step - self._first_step) * left)
            )
            log.info(
                "%s: step %d of %d; %s; about %s left",
                self._label,
                state.global_step,
                state.max_steps,
                values,
                remaining,
            )
