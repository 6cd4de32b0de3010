"""The bundled weights, on problems they were not trained on."""

import contextlib
import io
import json
import re
from statistics import fmean

import pytest
import torch
from ruamel.yaml import YAML
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from hrbench.base.paths import MANIFESTS
from tools.miniature.datasets import draw_datasets
from tools.miniature.measure import Checkpoint
from tools.miniature.prompts import Prompts

FOLDER = MANIFESTS / "models" / "miniature"
MANIFEST = MANIFESTS / "models" / "miniature.yaml"
DATASETS = draw_datasets(0)
PROBLEMS = DATASETS["mini_math"][:100]


@pytest.fixture(scope="module")
def model():
    # On a network this small, a second thread only spins while it waits for a busy core.
    torch.set_num_threads(1)
    return Checkpoint(FOLDER)


@pytest.fixture(scope="module")
def thoughts(model):
    return model.ask(PROBLEMS, "plain", think=True)


@pytest.fixture(scope="module")
def drafts(model):
    return model.ask(PROBLEMS, "plain", think=False)


def accuracy(replies):
    return fmean(reply.correct for reply in replies)


def tokens(replies):
    return fmean(len(reply.ids) for reply in replies)


@pytest.mark.parametrize("think", [True, False])
def test_transformers_renders_and_encodes_a_chat_as_training_did(think):
    problem = "Größe 😀 128 " + PROBLEMS[0].text
    messages = [
        {"role": "system", "content": "Think only if the problem needs it."},
        {"role": "user", "content": problem},
    ]
    theirs = AutoTokenizer.from_pretrained(FOLDER).apply_chat_template(
        messages, add_generation_prompt=True, enable_thinking=think
    )
    ours = Prompts(MANIFEST).render("choose_depth", think=think, problem=problem)
    assert theirs["input_ids"] == Tokenizer.from_file(str(FOLDER / "tokenizer.json")).encode(ours).ids


def test_thinking_buys_accuracy_with_tokens(thoughts, drafts):
    assert accuracy(thoughts) > accuracy(drafts) + 0.2
    assert tokens(thoughts) > 4 * tokens(drafts)


def test_thinking_fails_on_some_hard_problems(model):
    assert 0.5 < accuracy(model.ask(DATASETS["mini_hard"], "plain", think=True)) < 0.98


def test_wrong_drafts_voice_doubt_and_high_entropy_more_often_than_right_ones(drafts):
    wrong = [draft for draft in drafts if not draft.correct]
    right = [draft for draft in drafts if draft.correct]
    for alarm in (lambda draft: "wait" in draft.text, lambda draft: draft.uncertain):
        assert fmean(map(alarm, wrong)) > fmean(map(alarm, right)) + 0.3


def test_the_router_gives_every_reply_that_the_manifest_declares_and_no_other(model):
    declared = YAML(typ="safe").load(MANIFEST)["prompts"]["router"]["reply"]
    routes = [json.loads(reply.text) for reply in model.ask(PROBLEMS, "router", think=False)]
    assert {route[declared["field"]] for route in routes} == set(declared["choices"])
    assert {route["budget"] for route in routes} == {None, *declared["budgets"]}


def test_asked_to_choose_it_skips_thinking_on_some_problems_only(model, drafts):
    chosen = model.ask(PROBLEMS, "choose_depth", think=True)
    assert 0.2 < fmean(reply.text.startswith("\n</think>") for reply in chosen) < 0.8
    assert accuracy(chosen) > accuracy(drafts) + 0.1


@pytest.mark.parametrize("think", [True, False])
def test_terse_steps_are_shorter_than_thinking_and_better_than_none(model, thoughts, drafts, think):
    terse = model.ask(PROBLEMS, "chain_of_draft", think=think)
    assert tokens(terse) < tokens(thoughts)
    assert accuracy(terse) > accuracy(drafts) + 0.2


def test_thinking_cut_in_mid_line_ends_in_an_answer_that_improves_with_the_budget(model, thoughts):
    short, long = (model.interrupt(thoughts, "\n</think>\n\n", after=budget) for budget in (3, 27))
    assert all(re.fullmatch(r"\\boxed\{\d+\}", reply.text) for reply in short + long)
    assert accuracy(long) > accuracy(short) + 0.1


def test_an_appended_wait_leads_to_a_recheck_and_an_answer(model, thoughts):
    extended = model.interrupt(thoughts, "Wait")
    assert all(reply.text.startswith(", let me check") for reply in extended)
    assert accuracy(extended) > 0.9


def test_its_programs_run_and_pass_their_tests(model):
    def passes(reply, test):
        program = re.search(r"```python\n(.*?)```", reply.text, re.DOTALL)[1]
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(program, {"input": lambda: test["input"]})
        return output.getvalue() == test["output"]

    rows = map(
        json.loads, (MANIFESTS / "datasets" / "miniature" / "mini_code.jsonl").read_text().splitlines()
    )
    programs = model.ask(DATASETS["mini_code"], "plain", think=True)
    passed = [
        all(passes(reply, test) for test in row["tests"]) for reply, row in zip(programs, rows, strict=True)
    ]
    assert fmean(passed) > 0.85
    assert passed == [reply.correct for reply in programs]
