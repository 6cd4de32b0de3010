"""The study in `project/`, whose `results/` version 0.1 wrote. Never make them again with later code.

They were made with that version's files first on PYTHONPATH, by `python -P -m tests.released.fixture`.
"""

import json
import shutil
from pathlib import Path

from tests.chat_server import ChatServer, hybrid, says
from tests.project import Project

FOLDER = Path(__file__).parent / "project"


def scripted(body):
    return says('{"correct": false}') if body["model"] == "scripted-judge" else hybrid(body)


def run(project, server):
    """Doctor knows the miniature model by its files' dates, which a checkout does not keep."""
    addresses = {id: {"hosted": {"url": server.url}} for id in ("hosted", "judge")}
    project.manifest("study", "served", extends="released", overrides={"models": addresses})
    return project.hrbench("run", "--study=served", "--limit=2", "--no-doctor")


def paid_for(folder):
    store = folder / "results" / "store"
    return {
        path.relative_to(store): path.read_bytes()
        for part in ("generations", "checkpoints", "spending")
        for path in (store / part).rglob("*")
        if path.is_file()
    }


if __name__ == "__main__":
    with ChatServer(scripted) as server:
        run(Project(FOLDER), server)
    (FOLDER / "manifests/studies/served.yaml").unlink()
    # What names the machine's folders is left out. A store answers for an adapter whose weights are gone.
    for path in FOLDER.glob("results/store/checkpoints/*/checkpoint.json"):
        if json.loads(path.read_text())["is_adapter"]:
            shutil.rmtree(path.with_name("weights"))
    for path in [FOLDER / ".snakemake", *FOLDER.glob("results/served/*/logs")]:
        shutil.rmtree(path)
    for path in FOLDER.rglob("training_args.bin"):
        path.unlink()
