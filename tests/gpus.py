"""An `nvidia-smi` that lists made-up GPUs."""

import os


def pretend_gpus(folder, monkeypatch, *memory_gib, driver="580.65.06"):
    rows = [f"{n}, GPU-{n:04}-made-up, Made-up GPU, {gib * 1024}" for n, gib in enumerate(memory_gib)]
    lines = [f'case "$1" in *driver_version) echo {driver}; exit;; esac', *(f"echo '{row}'" for row in rows)]
    program(folder, monkeypatch, "nvidia-smi", "\n".join(lines))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID"):
        monkeypatch.delenv(name, raising=False)


def program(folder, monkeypatch, name, script):
    path = folder / "bin" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)
