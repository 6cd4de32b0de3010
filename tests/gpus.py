"""An `nvidia-smi` that lists made-up GPUs, and a C compiler beside it."""

import os
import shlex


def pretend_gpus(folder, monkeypatch, *memory_gib, driver="580.65.06", free_gib=None, capabilities=None):
    """`free_gib` and `capabilities` have a value for each card, and by default all are idle and new."""
    uuids = [f"GPU-{n:04}-made-up" for n in range(len(memory_gib))]
    answers = {
        "driver_version": [driver],
        "index,uuid,name,memory.total": [
            f"{n}, {uuids[n]}, Made-up GPU, {round(gib * 1024)}" for n, gib in enumerate(memory_gib)
        ],
        "uuid,memory.free": [
            f"{uuid}, {round(gib * 1024)}" for uuid, gib in zip(uuids, free_gib or memory_gib, strict=True)
        ],
        "uuid,compute_cap": [
            f"{uuid}, {each}" for uuid, each in zip(uuids, capabilities or [9.0] * len(uuids), strict=True)
        ],
    }
    cases = [
        f"--query-gpu={columns}) {''.join(f'echo {shlex.quote(row)}; ' for row in rows)}exit 0;;"
        for columns, rows in answers.items()
    ]
    program(folder, monkeypatch, "nvidia-smi", "\n".join(['case "$1" in', *cases, "esac", "exit 2"]))
    program(folder, monkeypatch, "gcc", "")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID", "CC"):
        monkeypatch.delenv(name, raising=False)


def program(folder, monkeypatch, name, script):
    path = folder / "bin" / name
    path.parent.mkdir(exist_ok=True)
    # It may replace one that another thread is running.
    (draft := path.with_suffix(".new")).write_text(f"#!/bin/sh\n{script}\n")
    draft.chmod(0o755)
    draft.replace(path)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)
