"""Runs generated programs under bubblewrap."""

import shutil


def sandbox_problem() -> str | None:
    return None if shutil.which("bwrap") else "bubblewrap is not installed."
