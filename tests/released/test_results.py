"""What users stored with version 0.1 opens whole, and nothing in it is paid for again."""

import json
import re
import shutil
from collections import Counter

import pytest

from hrbench.results.opening import open_results
from hrbench.results.transcripts import read_transcripts
from hrbench.stages.data import prepare
from hrbench.stages.train.stage import open_inputs
from tests.chat_server import ChatServer
from tests.in_process import jobs_of
from tests.released.fixture import FOLDER, paid_for, run, scripted

RESULTS = "results/served/limit-2"
HOSTED = ("hosted", "full_think", "quiz", 0)


@pytest.fixture
def released(project):
    shutil.copytree(FOLDER, project.folder, dirs_exist_ok=True)
    return project


@pytest.mark.usefixtures("sandbox")
def test_a_run_on_its_store_generates_and_trains_nothing_grades_again_and_gives_the_same_tables(released):
    with ChatServer(scripted) as server:
        run(released, server)
    log = "".join(path.read_text() for path in (released.folder / RESULTS).glob("logs/*/*.log"))
    assert server.bodies == []
    assert log.count("the checkpoint is in the store") == 2
    # A job may find all its outputs graded by the jobs before it, so each dataset's are counted together.
    graded = Counter()
    for dataset, count in re.findall(r"(\w+): (\d+) newly graded", log):
        graded[dataset] += int(count)
    assert set(+graded) == {row["dataset"] for row in released.table(f"{RESULTS}/runs.csv")}
    assert paid_for(released.folder) == paid_for(FOLDER)
    transcripts = list(read_transcripts(released.folder / RESULTS, HOSTED))
    assert [[call.tokens for call in each.calls] for each in transcripts] == [[20], [20]]
    for table in ("problems.csv", "runs.csv"):
        then, now = released.table(FOLDER / RESULTS / table), released.table(f"{RESULTS}/{table}")
        if table == "runs.csv":
            # That release counted an answer as sent to think only if that was the name of its decision.
            corrected = {
                "speculative_entropy": {"routed_to_think": "50.0"},
                "mixreasoning": {"routed_to_think": "", "routed_to_no_think": ""},
            }
            then = [row | corrected.get(row["method"], {}) for row in then]
        assert [{name: row[name] for name in then[0]} for row in now] == then


def test_its_results_folder_is_read_without_a_store(released):
    shutil.rmtree(released.folder / "results" / "store")
    reference = released.folder / "numbers.csv"
    reference.write_text("model,method,dataset,metric,value\nhosted,full_think,quiz,tokens,20\n")
    verdicts = released.hrbench("verify", "--results", RESULTS, "--reference", reference, "--json").stdout
    (number,) = json.loads(verdicts)["numbers"]
    assert number["observed"] == 20


def test_its_results_are_not_recorded_until_the_study_is_run_again(released):
    words = "--study=served", "--limit=2"
    with ChatServer(scripted) as server:
        hosts = {"models": {id: {"hosted": {"url": server.url}} for id in ("hosted", "judge")}}
        released.manifest("study", "served", extends="released", sampling={"temperature": 1}, overrides=hosts)
        assert "the version of hrbench" in released.hrbench("verify", *words, status=3).stdout
        assert "is stale" in released.hrbench("record", *words, "--to=numbers.csv", status=2).stderr
    assert not (released.folder / "numbers.csv").exists()


def test_its_graded_replies_and_problems_are_read_from_its_jobs_files():
    answers = list((results := open_results(FOLDER / RESULTS)).transcripts(HOSTED))
    assert [(each.answer, each.calls) for each in answers] == [("\\boxed{3}", ())] * 2
    assert {each.problem_id for each in answers} <= {each.id for each in results.asked("quiz")}


@pytest.mark.parametrize("finished", [True, False])
def test_a_checkpoint_that_it_may_have_trained_under_fsdp_is_never_used(released, finished):
    jobs = jobs_of(study="laptop", methods="adr", set="overrides.training.*={processes: 2, fsdp: false}")
    prepare(jobs.plan, jobs.of("train")[0].data("mini_train"))

    def folders():
        return [open_inputs(jobs.plan, job).folder for job in jobs.of("train")]

    first, second = folders()
    if finished:
        shutil.copytree(next(FOLDER.glob("results/store/checkpoints/*/weights")).parent, first)
    else:
        (first / "trainer").mkdir(parents=True)
    again = folders()
    assert {first, second}.isdisjoint(again)
    again[0].mkdir()
    shutil.rmtree(first)
    assert folders() == again
