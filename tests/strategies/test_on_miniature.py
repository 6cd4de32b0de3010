"""The methods that the laptop study leaves out, through the whole workflow."""

import json

import pytest

from hrbench import run
from tests.twins.classifier import save_classifier

LATER = ["dynasor", "dart", "majority_vote", "rasc_original", "sketch_of_thought_original"]


@pytest.mark.slow
def test_each_is_as_good_as_not_thinking_and_dynasor_pays_only_for_its_probes(project):
    scorer = {
        "dataset": "mini_train",
        "limit": 48,
        "rollouts": {"samples": 4, "sampling": {"max_tokens": 160}},
    }
    scorer["rollouts"]["sampling"]["temperature"] = 1.5
    classifier = save_classifier(project.folder / "classifier", [1.0, 0.0, 0.0])
    overrides = {
        "training": {"rasc_scorer": scorer},
        "methods": {"sketch_of_thought_original": {"parameters": {"classifier": classifier}}},
    }
    project.study(["full_think", "no_think", *LATER], overrides=overrides)
    results = run("mine", limit=12)
    rows = results.problems.set_index("problem_id")
    correct = rows.pivot(columns="method", values="correct")
    assert (correct[LATER].sum() >= correct["no_think"].sum()).all()
    escalated = results.show(methods="dart", decision="escalated", quiet=True)["answers"]
    fallen_back = [each["problem_id"] for each in escalated if each["calls"][-1]["mode"] == "no_think"]
    assert list(correct["dart"][fallen_back]) == list(correct["no_think"][fallen_back]) != []
    (checkpoint,) = project.folder.glob("results/store/checkpoints/*/checkpoint.json")
    coefficients = json.loads(checkpoint.read_text())["coefficients"]
    # Agreeing with the earlier samples speaks for a sample.
    assert len(coefficients) == 11 and coefficients[7] + coefficients[8] > 0

    project.study(["full_think", "dynasor"], "probed", sampling={"temperature": 0.5})
    run("probed", methods=["full_think"], limit=12)
    probed = run("probed", methods=["dynasor"], limit=12)
    calls = [call for answer in probed.show(quiet=True, limit=12)["answers"] for call in answer["calls"]]
    probes = sum(call["purpose"] == "probe" for call in calls)
    assert project.generated(probed.folder) == probes > 12
