"""`hrbench doctor --probe`, against a model and a judge on loopback."""

import pytest

from tests.chat_server import KEY, MODES, ChatServer, events, fault, piece, says, usage
from tests.in_process import quiz

DOCTOR = ("doctor", "--study=mine")


@pytest.fixture
def servers(project, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    verdict = events(piece("stop", content="{}") | {"model": "scripted-0601"}, usage(1))
    with ChatServer() as model, ChatServer([verdict]) as judge:
        quiz(project)
        project.manifest("model", "mine", hosted=model.hosted(key="MY_KEY"), modes=MODES)
        project.manifest("model", "judge", hosted=judge.hosted(), modes=MODES)
        project.study(
            ["no_think"],
            model="mine",
            datasets=["quiz"],
            judge={"model": "judge", "datasets": ["quiz"], "max_tokens": 77},
        )
        yield model, judge


def test_without_the_flag_nothing_is_sent(project, servers):
    project.hrbench(*DOCTOR)
    assert [server.bodies for server in servers] == [[], []]


def test_each_mode_and_the_judge_get_one_request_with_their_cap_and_nothing_is_stored(project, servers):
    model, judge = servers
    assert project.hrbench(*DOCTOR, "--probe").stdout.splitlines()[:3] == [
        "mine, think: the key and the model work, and the switch works.",
        "mine, no_think: the key and the model work, and the switch works.",
        "judge, no_think: the key and the model work, and the switch works. It answers as 'scripted-0601'.",
    ]
    sent = [(body["enable_thinking"], body["max_tokens"]) for body in model.bodies + judge.bodies]
    assert sent == [(True, 32_768), (False, 32_768), (False, 77)]
    assert not (project.folder / "results").exists()


def test_a_judge_that_is_switched_off_is_not_probed(project, servers):
    project.hrbench(*DOCTOR, "--probe", "--judge=false")
    assert [len(server.bodies) for server in servers] == [2, 0]


@pytest.mark.parametrize(
    ("response", "requests", "message"),
    [
        (fault(401, f"Bad key {KEY}"), 1, "Check the key"),
        (fault(404, "No such model"), 1, "hosted.model"),
        (fault(503, "Overloaded"), 2, "The probe of think failed"),
        (fault(429, "Slow down", Retry_After="600"), 2, "The probe of no_think failed"),
        (says("43"), 2, "not the switch for think: model mine replies with no reasoning"),
        (says("43", "so"), 2, "not the switch for no_think: model mine replies with reasoning"),
    ],
)
def test_what_does_not_work_is_named_and_not_tried_again(project, servers, response, requests, message):
    model, judge = servers
    model.script = [response]
    text = project.hrbench(*DOCTOR, "--probe", status=2).stdout
    assert message in text
    assert KEY not in text
    assert (len(model.bodies), len(judge.bodies)) == (requests, 1)


def test_a_host_whose_key_is_not_set_is_sent_nothing(project, servers):
    text = project.hrbench(*DOCTOR, "--probe", status=2, env={"MY_KEY": ""}).stdout
    assert "The probe failed: MY_KEY is not set" in text
    assert servers[0].bodies == []
