import json
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrbench.base.paths import SNAKEFILE
from hrbench.cli.main import main
from hrbench.errors import InputError
from hrbench.jobs.fingerprints import code_digest
from hrbench.jobs.graph import Jobs
from hrbench.manifests.catalog import Manifest
from hrbench.manifests.merging import Layer
from hrbench.results.names import Names
from hrbench.stages.tables.describe_plan import describe
from hrbench.study.plan import make_plan
from hrbench.study.runs import Run, expand, read_grids
from hrbench.study.selection import Selection


def plan(**config):
    return make_plan(Selection.from_config({"study": "laptop"} | config))


def test_selectors_narrow_each_other(project, capsys):
    assert (
        main(["plan", "--study=laptop", "--methods=no_think, routing", "--datasets=mini_hard", "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out)["runs"] == [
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
        ({"limit": [1, 2]}, "limit: takes one value"),
        ({"methods": "../../x"}, "has no '../../x'"),
        ({"output": "results/{job}"}, "braces in a path"),
        ({"store": "elsewhere/../results"}, "would lie in the store"),
        ({"set": "description=#1"}, "is not field.field=value"),
        ({"set": "extends=paper"}, "cannot be overridden"),
        ({"set": "a." * 2000 + "a=1"}, "nested more than 50 levels"),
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


@pytest.mark.parametrize(("name", "message"), [("...yaml", "cannot name a folder"), ("{job}.yaml", "braces")])
def test_a_studys_file_name_cannot_move_its_results(project, name, message):
    path = project.study(["no_think"]).rename(name)
    with pytest.raises(InputError, match=message):
        plan(study=str(path))


def test_a_reference_folder_with_braces_is_refused(project):
    (project.folder / "{a}").mkdir()
    project.study(["no_think"], reference="../../{a}")
    with pytest.raises(InputError, match="braces in a path"):
        plan(study="mine")


TEXT = st.text("ab./\\ {}$;*'\"\né", min_size=1, max_size=100).filter(str.strip)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.dictionaries(st.sampled_from(["table", "claim", "models", "set"]), TEXT, min_size=1))
def test_any_selection_gets_one_plain_folder_inside_the_studys(config):
    folder = Selection.from_config(config).folder("study")
    assert folder.parent == Path("results/study")
    assert re.fullmatch(r"\w[\w+.-]{1,99}", folder.name)


def test_a_method_that_inherits_a_name_does_not_take_its_reference_numbers(project):
    project.manifest("method", "my_routing", extends="routing")
    project.study(["routing", "my_routing"])
    description = describe(plan(study="mine"))
    assert description.methods["my_routing"].name == "Routing (my_routing)"
    assert Names(description).find("method", "RT-TF") == "routing"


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


GRID = st.fixed_dictionaries(
    {"models": AXIS, "methods": AXIS},
    optional={
        "datasets": AXIS,
        "repeats": st.lists(st.integers(0, 3), min_size=1, unique=True),
        "basis": st.sampled_from(["paper", "inferred"]),
    },
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(AXIS, st.lists(GRID, min_size=1, max_size=3))
def test_grids_expand_to_each_combination_once_or_are_refused_for_overlapping(datasets, grids):
    fields = {"datasets": datasets, "runs": {f"grid{n}": grid for n, grid in enumerate(grids)}}
    study = Manifest("study", fields, (Layer("study.yaml", fields),))
    wanted = [
        (Run(*values), grid.get("basis"))
        for grid in grids
        for values in product(
            grid["models"], grid["methods"], grid.get("datasets", datasets), grid.get("repeats", [0])
        )
    ]
    if len(dict(wanted)) == len(wanted):
        assert [(run, run.basis) for run in expand(study, read_grids(study))] == wanted
    else:
        with pytest.raises(InputError, match="is also in the grid"):
            expand(study, read_grids(study))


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


@pytest.mark.parametrize("name", ["absent", "errors"])
def test_the_digest_of_code_that_is_no_package_is_an_error(name):
    with pytest.raises(LookupError, match=name):
        code_digest("data", name)


def test_a_built_in_study_names_the_local_manifests_that_it_does_not_read(project):
    copy = project.folder / "copy.jsonl"
    project.manifest("dataset", "math500", extends="math500", path=copy)
    project.manifest("dataset", "mini_math", extends="mini_math", path=copy)
    passing_over = plan(study="cards").study
    assert passing_over.datasets["math500"].path is None
    assert passing_over.notes == [
        "The study cards does not read manifests/datasets/math500.yaml. "
        "To change that, add --set 'folders=[manifests]'."
    ]
    reading = plan(study="cards", set="folders=[manifests]").study
    assert (reading.datasets["math500"].path, reading.notes) == (copy, [])
