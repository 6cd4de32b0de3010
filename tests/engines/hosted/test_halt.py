"""A host that is withdrawn, through the real command."""

import pytest

from tests.chat_server import MODES, ChatServer, fault, says
from tests.in_process import quiz

WITHDRAWN = fault(403, {"error": {"code": "AccessDenied", "message": "Access denied."}})
QUIZZES = ["first", "second", "third"]
IN_FLIGHT = 16


def test_a_withdrawn_model_gets_no_more_requests_than_were_in_flight(project):
    quiz(project, count=70)
    project.study(["no_think", "full_think", "routing"], model="mine", datasets=["quiz"])
    with ChatServer([WITHDRAWN]) as server:
        project.manifest("model", "mine", hosted=server.hosted(), modes=MODES)
        result = project.hrbench("run", "--study=mine", status=1)
    assert 0 < len(server.bodies) <= IN_FLIGHT
    assert "may have been withdrawn" in result.stderr


@pytest.mark.parametrize("executor", [[], ["--cores=1", "--", "--quiet"]], ids=["in process", "Snakemake"])
def test_nor_does_a_judge_that_several_jobs_ask_until_the_next_invocation(project, executor):
    for id in QUIZZES:
        quiz(project, id, count=20)
    with ChatServer([says("The magnetic one.")]) as model, ChatServer([WITHDRAWN]) as judge:
        project.manifest("model", "mine", hosted=model.hosted(), modes=MODES)
        project.manifest("model", "judge", hosted=judge.hosted(), modes=MODES)
        project.study(
            ["no_think"], model="mine", datasets=QUIZZES, judge={"model": "judge", "datasets": QUIZZES}
        )
        project.hrbench("run", "--study=mine", *executor, status=1)
        assert 0 < len(judge.bodies) <= IN_FLIGHT
        judge.script = [says('{"correct": true}')]
        project.hrbench("run", "--study=mine")
    assert [row["correct"] for row in project.table("results/mine/problems.csv")] == ["True"] * 60
