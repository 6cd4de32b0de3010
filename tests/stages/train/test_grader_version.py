"""Training uses the installed grader, whatever a recipe pins and whichever grader it began under."""

import asyncio

import pytest

from hrbench.jobs.receipts import failures_of
from hrbench.stages.data import prepare
from hrbench.stages.train import stage
from hrbench.stages.train.sampling import sample
from tests.in_process import jobs_of

pytestmark = pytest.mark.usefixtures("project")


def prepared(method, *settings):
    jobs = jobs_of(study="laptop", methods=method, set=["train_limit=1", *settings])
    for job in jobs.of("data"):
        prepare(jobs.plan, job)
    return jobs


def test_a_recipe_that_pins_an_older_grader_is_sampled_on_a_fresh_store():
    jobs = prepared("pt_sft", "overrides.training.pt_sft.grader_version=1")
    (job,) = jobs.of("sample")
    asyncio.run(sample(jobs.plan, job, 1))
    assert failures_of([job]) == {}


@pytest.mark.parametrize(
    ("method", "began", "resumes"),
    [("pt_sft", None, False), ("pt_sft", "3", True), ("pt_dpo", "2", False), ("pt_grpo", None, True)],
)
def test_a_saved_step_is_dropped_only_if_another_grader_chose_its_examples(method, began, resumes):
    jobs = prepared(method)
    inputs = stage.open_inputs(jobs.plan, jobs.of("train")[-1])
    (inputs.folder / "trainer").mkdir(parents=True)
    if began:
        (inputs.folder / "grader_version").write_text(began)
    stage._keep_to_one_grader(inputs)
    assert (inputs.folder / "trainer").exists() == resumes
    assert (inputs.folder / "grader_version").read_text() == "3"
