import os
import signal
import threading
import time

import pytest

from tests.completions_server import CompletionsServer, seeded_reply

RUN = ["run", "--study=mine", "--limit=20"]
ANSWERED = 25


@pytest.mark.slow
def test_a_killed_rollout_sends_no_stored_request_again_and_gives_the_same_tables(project):
    answered, release, lock = set(), threading.Event(), threading.Lock()

    def stalls(prompt, body):
        with lock:
            if in_time := len(answered) < ANSWERED:
                answered.add(body["seed"])
        if not in_time:
            release.wait(600)
        return seeded_reply(prompt, body)

    def stored():
        return (
            sum(path.stat().st_size for path in project.folder.glob("results/store/generations/*/*.index"))
            // 28
        )

    with CompletionsServer(stalls) as server:
        project.study(["full_think", "routing"], engine={"url": server.url}, sampling={"temperature": 0.7})
        workflow = project.start(*RUN, start_new_session=True, stdout=None, stderr=None)
        while stored() < ANSWERED:
            assert workflow.poll() is None
            time.sleep(0.05)
        os.killpg(workflow.pid, signal.SIGKILL)
        workflow.wait()
        release.set()

        assert "--unlock" in project.hrbench(*RUN, status=1).stderr
        project.hrbench(*RUN, "--", "--unlock")
        server.script, server.bodies = seeded_reply, []
        project.hrbench(*RUN)
        assert len(server.bodies) == 60 - ANSWERED
        assert not answered & {body["seed"] for body in server.bodies}
        project.hrbench(*RUN, "--output=unbroken")
    assert project.table("results/mine/limit-20/problems.csv") == project.table(
        "unbroken/mine/limit-20/problems.csv"
    )
