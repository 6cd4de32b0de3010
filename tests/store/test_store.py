import asyncio
import shutil
import subprocess
import sys
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from hrbench.base.problem import Problem
from hrbench.data.spec import DatasetSpec
from hrbench.engines.request import Chat, Request, Sampling, Source
from hrbench.errors import InputError, RunError
from hrbench.graders.grade import Output
from hrbench.graders.spec import GradingSpec
from hrbench.store.checkpoint import Checkpoint
from hrbench.store.generations import NotStored, StoredEngine
from hrbench.store.grades import open_grader
from hrbench.store.root import Store
from tests.scripted import ScriptedEngine

SOURCE = Source("owner/model@abc", "vllm", "bfloat16")
REQUEST = Request(SOURCE, (65, 66), Sampling())
THREE = [replace(REQUEST, sample=sample) for sample in range(3)]


def ask(folder, requests, script=lambda prompt, request: f"reply {request.sample}"):
    """The texts that a new job gets, and the requests that it had to send."""
    engine = ScriptedEngine(script)

    async def job():
        async with aclosing(StoredEngine(Store(folder), {SOURCE: engine})) as stored:
            return await asyncio.gather(*map(stored.generate, requests))

    return [generation.text for generation in asyncio.run(job())], engine.requests


def only(folder, pattern):
    (path,) = folder.rglob(pattern)
    return path


def test_a_request_is_generated_once_at_the_same_moment_and_later(tmp_path):
    assert ask(tmp_path, [REQUEST] * 5) == (["reply 0"] * 5, [REQUEST])
    assert ask(tmp_path, THREE) == (["reply 0", "reply 1", "reply 2"], THREE[1:])


def test_keys_never_change():
    assert REQUEST.key == "bbaac25823357fb983fd585af728266e"


REQUESTS = st.builds(
    Request,
    st.builds(Source, *[st.sampled_from(["a", "b"])] * 3, st.sampled_from([None, "a"])),
    st.lists(st.integers(1, 11), max_size=2).map(tuple),
    st.builds(Sampling, *[st.sampled_from([1, 1.0, 0.5])] * 3, st.integers(1, 2)),
    st.sampled_from([(), ("a",), ("a", "b"), ("a,b",)]),
    st.integers(0, 1),
    st.integers(0, 1),
    st.booleans(),
)


@settings(derandomize=True)
@given(
    REQUESTS,
    REQUESTS,
    st.sampled_from(["source", "prompt", "sampling", "stop", "repeat", "sample", "scored"]),
)
def test_the_key_holds_all_that_decides_a_generation_and_nothing_else(one, donor, field):
    other = replace(one, **{field: getattr(donor, field)})
    assert (one.key == other.key) == (one == other) == (one.seed == other.seed)


def test_scores_are_reused_where_stored_and_never_replace_a_record(tmp_path):
    scored = replace(REQUEST, scored=True)
    ask(tmp_path / "a", [scored])
    assert ask(tmp_path / "a", [REQUEST]) == (["reply 0"], [])
    ask(tmp_path / "b", [REQUEST], ["first"])
    assert ask(tmp_path / "b", [scored], ["second"])[0] == ["second"]
    assert ask(tmp_path / "b", [REQUEST, scored]) == (["first", "second"], [])


def test_a_failure_is_not_stored(tmp_path):
    def fail(prompt, request):
        raise RunError("no")

    with pytest.raises(RunError):
        ask(tmp_path, [REQUEST], fail)
    assert ask(tmp_path, [REQUEST]) == (["reply 0"], [REQUEST])


def test_other_weights_are_only_read(tmp_path):
    with pytest.raises(NotStored):
        ask(tmp_path, [replace(REQUEST, source=replace(SOURCE, weights="other"))])


@pytest.mark.parametrize("pattern", ["*.zst", "*.index"])
def test_a_torn_last_record_costs_that_record_alone(tmp_path, pattern):
    ask(tmp_path, THREE)
    path = only(tmp_path, pattern)
    path.write_bytes(path.read_bytes()[: -2 if pattern != "*.index" else -40])
    assert ask(tmp_path, THREE) == (["reply 0", "reply 1", "reply 2"], THREE[2:])
    assert ask(tmp_path, THREE)[1] == []


def test_no_damaged_byte_gives_a_wrong_text_or_costs_another_record(tmp_path):
    ask(tmp_path / "whole", THREE)
    files = {path: path.read_bytes() for pattern in ("*.index", "*.zst") for path in tmp_path.rglob(pattern)}
    for damaged, content in files.items():
        for place in range(len(content) // 3, len(content) * 2 // 3, 3):
            store = tmp_path / f"{damaged.suffix}{place}"
            for path, data in files.items():
                copy = store / path.relative_to(tmp_path / "whole")
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(
                    data[:place] + bytes([data[place] ^ 0xFF]) + data[place + 1 :]
                    if path == damaged
                    else data
                )
            texts, sent = ask(store, THREE)
            assert texts == ["reply 0", "reply 1", "reply 2"]
            assert len(sent) <= 1


WRITER = """
import asyncio, os, pathlib, sys
from hrbench.base.concurrency import for_each
from hrbench.store.memo import Memo

async def main():
    memo = Memo(pathlib.Path(sys.argv[1]))
    print(flush=True)
    input()
    async def one(n):
        async def compute():
            await asyncio.sleep(0.02)
            return {"by": os.getpid()}
        print(n, (await memo.get(f"{n:02x}" * 16, compute))["by"])
    await for_each(range(100)[::int(sys.argv[2])], one, 8)
    await memo.aclose()

asyncio.run(main())
"""


def test_two_processes_share_the_work_and_agree_on_every_record(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, step], **pipes) for step in ("1", "1", "-1")
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    seen = [sorted(writer.communicate()[0].splitlines()) for writer in writers]
    assert seen[0] == seen[1] == seen[2]
    assert len(seen[0]) == 100
    assert sum(len(zstandard.open(path, "rt").readlines()) for path in tmp_path.glob("*.zst")) == 100


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "format.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="format 3 is newer than 2"):
        Store(tmp_path).create()


@pytest.mark.parametrize("content", ["{}", "[]", "{"])
@pytest.mark.parametrize(
    ("name", "read"),
    [("format.json", lambda folder: Store(folder).check_format()), ("checkpoint.json", Checkpoint.find)],
)
def test_a_damaged_file_is_named(tmp_path, name, read, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: damaged"):
        read(tmp_path)


def test_a_store_of_format_1_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    Store(tmp_path).check_format()
    assert ask(tmp_path, THREE) == (["reply 0", "reply 1", "reply 2"], [])


def test_hosted_requests_that_omit_different_fields_have_different_keys():
    keys = {replace(REQUEST, chat=Chat((), {}, omit)).key for omit in ((), ("seed",), ("temperature",))}
    assert len(keys) == 3


def test_one_text_gets_a_grade_of_its_own_when_it_was_cut_off(tmp_path):
    problem = Problem("1", "Which?", "choice", "B", options=("neon", "iron"))

    async def reasons():
        async with open_grader(Store(tmp_path), DatasetSpec("d", "d", "choice"), 1) as grader:
            return [(await grader.grade(problem, Output("", "Hm", cut))).reason for cut in (False, True)]

    assert asyncio.run(reasons()) == ["no answer", "cut off"]


def test_where_the_whole_output_is_graded_outputs_with_one_answer_are_graded_apart(tmp_path):
    problem = Problem("1", "Which?", "choice", "B", options=("neon", "iron"))
    dataset = DatasetSpec("d", "d", "choice", grading=GradingSpec(text="whole"))

    async def grades():
        async with open_grader(Store(tmp_path), dataset, 1) as grader:
            outputs = [Output("", f"The answer is ({letter}).", True) for letter in "ABB"]
            return [(await grader.grade(problem, output)).correct for output in outputs], grader.graded

    assert asyncio.run(grades()) == ([False, True, True], 2)
