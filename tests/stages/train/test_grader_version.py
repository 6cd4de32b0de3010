"""Training uses the installed grader, whatever a recipe pins and whichever grader it began under."""

import asyncio
import json

import pytest
import zstandard

from hrbench.errors import RunError
from hrbench.jobs.receipts import failures_of
from hrbench.stages.data import prepare
from hrbench.stages.train import stage
from hrbench.stages.train.examples import Example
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
    ("method", "chosen", "resumes"), [("pt_sft", [1], True), ("pt_dpo", [2], False), ("pt_grpo", [2], True)]
)
def test_a_saved_step_is_dropped_only_if_it_counts_other_examples(method, chosen, resumes):
    jobs = prepared(method)
    inputs = stage.open_inputs(jobs.plan, jobs.of("train")[-1])
    (job,) = jobs.of("sample")
    job.folder.mkdir(parents=True)
    for tokens in ([1], chosen):
        (inputs.folder / "trainer").mkdir(parents=True, exist_ok=True)
        with zstandard.open(inputs.examples_file(job), "wt") as file:
            print(json.dumps(vars(Example("1", 10, 1, 0, chosen=tokens))), file=file)
        stage._keep_to_the_same_examples(inputs)
    assert (inputs.folder / "trainer").exists() == resumes


def test_a_saved_step_is_kept_while_its_examples_are_gone():
    jobs = prepared("pt_sft")
    inputs = stage.open_inputs(jobs.plan, *jobs.of("train"))
    (inputs.folder / "trainer").mkdir(parents=True)
    with pytest.raises(RunError, match="its examples are gone"):
        stage._keep_to_the_same_examples(inputs)
    assert (inputs.folder / "trainer").exists()
