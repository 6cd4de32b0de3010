import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrbench.errors import InputError
from hrbench.manifests.catalog import Manifest
from hrbench.resources import SNAKEFILE
from hrbench.study.jobs import Jobs
from hrbench.study.plan import make_plan
from hrbench.study.runs import Run, expand
from hrbench.study.selection import Selection


def plan(**config):
    return make_plan(Selection.from_config({"study": "laptop"} | config))


def test_selectors_narrow_each_other(project):
    listed = project.hrbench(
        "plan", "--study=laptop", "--methods=no_think, routing", "--datasets=mini_hard", "--json"
    )
    assert json.loads(listed.stdout)["runs"] == [
        {"model": "miniature", "method": method, "dataset": "mini_hard", "repeat": 0, "basis": None}
        for method in ("no_think", "routing")
    ]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"methods": "no_thnk"}, r"Did you mean 'no_think'\? Choices: .*full_think"),
        ({"table": "nothing"}, "Choices: .*tradeoffs"),
        ({"method": "routing"}, "'method' is not a setting. Did you mean 'methods'"),
        ({"study": "lapto"}, "Did you mean 'laptop'"),
        ({"limit": 0}, "limit: '0'"),
        ({"limit": 2.5}, "limit: '2.5'"),
        ({"methods": ","}, "names nothing"),
        ({"set": "sampling.max_tokens"}, "is not field.field=value"),
        ({"set": "sampling.top_p=2"}, "set sampling.top_p=2: sampling.top_p: 2 is greater than"),
    ],
)
def test_a_bad_selection_is_refused_with_the_choices(config, message):
    with pytest.raises(InputError, match=message):
        plan(**config)


def test_each_selection_and_override_has_its_own_folder_inside_the_studys():
    configs = [{"limit": 5}, {"limit": 6}, {"methods": "routing"}, {"engine": "vllm"}, {"set": "seed=1"}]
    folders = {plan(**config).folder for config in configs}
    assert len(folders) == len(configs)
    assert (
        {folder.parent for folder in folders}
        == {plan().folder, plan(shards=2).folder}
        == {Path("results/laptop")}
    )


def test_overrides_reach_ids_with_dots_and_null_removes_a_field(project):
    project.study(["no_think"], "base", model="qwen3.5-9b", overrides={"models": {"*": {"dtype": "float16"}}})
    project.manifest("study", "mine", extends="base", overrides={"models": {"qwen3.5-9b": {"budget": None}}})
    model = plan(study="mine", set="overrides.models.qwen3.5-9b.context=99 seed=3").study.models["qwen3.5-9b"]
    assert (model.dtype, model.budget.enforce, model.context) == ("float16", False, 99)


def test_a_study_can_drop_the_overrides_of_the_one_it_extends(project):
    project.study(["no_think"], "base", overrides={"models": {"*": {"dtype": "float16"}}})
    project.manifest("study", "mine", extends="base", overrides=None)
    assert plan(study="mine").study.models["miniature"].dtype == "float32"


def test_a_mode_that_the_model_lacks_is_refused(project):
    project.study(["reasoning_low"], model="qwen3.5-9b")
    with pytest.raises(InputError, match=r"reasoning_low: model qwen3\.5-9b has no mode 'low'"):
        plan(study="mine")


def test_a_study_that_expands_too_far_is_refused(project):
    project.study(
        [],
        runs={
            "all": {
                "models": ["miniature"],
                "methods": [f"m{i}" for i in range(201)],
                "repeats": list(range(100)),
            }
        },
    )
    with pytest.raises(InputError, match="expands to 20,100 runs"):
        plan(study="mine")


AXIS = st.lists(st.sampled_from("abcd"), min_size=1, unique=True)


@settings(derandomize=True)
@given(AXIS, AXIS, AXIS, st.lists(st.integers(0, 3), min_size=1, unique=True))
def test_a_grid_expands_to_each_combination_once(models, methods, datasets, repeats):
    grid = {"models": models, "methods": methods, "repeats": repeats}
    runs = expand(Manifest("study", {"datasets": datasets, "runs": {"grid": grid}}, ()))
    assert runs == tuple(Run(*values) for values in product(models, methods, datasets, repeats))


def changed_stages(change):
    before = {job.name for job in Jobs(plan(methods="no_think,routing")).of()}
    return {
        job.stage for job in Jobs(plan(methods="no_think,routing", set=change)).of() if job.name not in before
    }


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ("sampling.temperature=0.5", {"rollout", "evaluate"}),
        ("overrides.models.miniature.prompts.router.system=Choose.", {"rollout", "evaluate"}),
        ("overrides.models.miniature.prompts.choose_depth.system=Choose.", set()),
        ("overrides.datasets.*.grading.text=whole", {"evaluate"}),
        ("uncharged=[route]", {"evaluate"}),
        ("engine.concurrency=3 overrides.methods.routing.name=Mine", set()),
    ],
)
def test_a_change_reruns_only_the_stages_after_it(change, stages):
    assert changed_stages(change) == stages


@pytest.mark.parametrize(
    "words",
    [
        ["hrbench", "--help"],
        ["hrbench", "plan", "--study=laptop"],
        ["hrbench", "validate"],
        ["snakemake", "-n", "-s", SNAKEFILE, "--config", "study=laptop"],
    ],
    ids=["help", "plan", "validate", "Snakefile"],
)
def test_planning_imports_neither_torch_nor_transformers(project, words):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", *words], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "hrbench.errors" in imported
    assert not {"torch", "transformers"} & imported
