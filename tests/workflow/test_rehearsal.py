"""The manual's trial of the paper study, through the real workflow, with stand-ins for models and data."""

import json

import pytest

from hrbench.base.paths import MANIFESTS
from hrbench.manifests.reading import read_yaml
from tests.chat_server import ChatServer, says
from tests.in_process import jobs_of, quiz

MODELS = ["qwen3.5-2b", "qwen3.5-9b", "gpt-oss-20b", "seed-oss-36b", "deepseek-v3.1", "kimi-k2.5"]
DATASETS = {
    "math500": "mini_math",
    "aime2025": "mini_hard",
    "gpqa": "quiz",
    "livecode": "mini_code",
    "codeforces": "mini_code",
    "math_lighteval": "mini_train",
}


@pytest.mark.slow
def test_all_527_runs_reach_a_report_that_says_the_models_were_replaced(project):
    quiz(project)
    small_recipes = read_yaml(MANIFESTS / "studies" / "laptop.yaml")["overrides"]["training"]
    # Each recipe keeps the paper's rate and warm-up, and its step takes as many examples as on eight GPUs.
    for id, recipe in jobs_of(study="paper").plan.study.recipes.items():
        step = {"batch_size": recipe.optimiser.examples, "accumulation": recipe.processes}
        small_recipes[id] = small_recipes.get(id, {}) | {"optimiser": step}
    with ChatServer([says('{"correct": false}')]) as judge:
        project.manifest(
            "study",
            "rehearsal",
            extends="paper",
            engine={"kind": "transformers", "threads": 1},
            replace={"models": dict.fromkeys(MODELS, "miniature"), "datasets": DATASETS},
            overrides={
                "training": small_recipes,
                "models": {"gpt-4o": {"hosted": {"url": judge.url, "key": None, "retires": None}}},
            },
        )
        process = project.start(
            "run", "--study=rehearsal", "--limit=2", "--train-limit=64", env={"HF_HUB_OFFLINE": "1"}
        )
        out, err = process.communicate()
    (folder,) = project.folder.glob("results/rehearsal/limit-2*")
    assert (folder / "report.html").exists(), out + err
    description = json.loads((folder / "study.json").read_text())
    assert [run for run in description["runs"] if run["failure"]] == []
    assert [row["problems"] for row in project.table(folder / "runs.csv")] == ["2"] * 527
    assert judge.bodies
    assert {run["method"] for run in description["runs"] if "taught it nothing" in (run["flag"] or "")} == {
        "adr"
    }
    face = (
        (folder / "report.html")
        .read_text(encoding="utf-8")
        .partition("<header>")[2]
        .partition("</header>")[0]
    )
    assert "The models were replaced" in face
    assert "Qwen3.5-9B by miniature" in face
