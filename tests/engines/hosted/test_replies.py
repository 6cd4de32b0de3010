"""Replies as hosts really send them, from the stream to a row of problems.csv.

host_replies.jsonl was written for this project after bug reports on other clients, and is model-labelled.
"""

import json
from pathlib import Path

import pytest

from tests.chat_server import MODES, ChatServer, events, says
from tests.in_process import quiz, run_stages

LINES = Path(__file__).with_name("host_replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_hosts_reply_is_read_as_its_label_says(project, case):
    path = project.folder / "sum.csv"
    path.write_text("problem,answer\nWhat is 3 + 4?,7\n")
    project.manifest("dataset", "sum", domain="math", path=path)
    with ChatServer([events(*case["events"])]) as server:
        project.manifest("model", "mine", hosted=server.hosted(attempts=1), modes=MODES)
        project.study([case["method"]], model="mine", datasets=["sum"], sampling={"max_tokens": 500})
        (row,), _ = run_stages()
    wanted = {name: str(value) for name, value in case["wanted"].items()}
    assert {name: row[name] for name in wanted} == wanted


def test_a_manifest_maps_a_finish_reason_and_keeps_its_stored_replies(project):
    quiz(project, count=1)
    project.study(["no_think", "full_think"], model="mine", datasets=["quiz"])
    with ChatServer([says("B"), says("B", "so", finish="Weary")]) as server:
        project.manifest("model", "mine", hosted=server.hosted(), modes=MODES)
        run_stages(methods="no_think")
        hosted = server.hosted(finish_reasons={"WEARY": "length"})
        project.manifest("model", "mine", hosted=hosted, modes=MODES)
        rows, _ = run_stages()
    assert {row["method"]: row["cut_off"] for row in rows} == {"no_think": "False", "full_think": "True"}
    assert len(server.bodies) == 2
