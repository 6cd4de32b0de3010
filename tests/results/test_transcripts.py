import asyncio
import shutil
from pathlib import Path

import pytest

from hrbench.base.call import Call
from hrbench.errors import InputError
from hrbench.models.modes import Mode
from hrbench.results.transcripts import Transcript, TranscriptWriter, read_asked, read_transcripts, run_file
from tests.chat_server import MODES, ChatServer
from tests.completions_server import CompletionsServer
from tests.in_process import quiz, run_stages
from tests.scripted import QUESTION, scripted_model

RUN = ("org/model", "mine[a=0.1,b=2]", "../sums", 0)


def answer(run, id, text):
    return Transcript(*run, id, "think", False, text, "4", [Call("solve", 3, "key", "think", "2+2?", text)])


def test_a_folder_without_its_work_and_store_has_the_problems_and_every_call(project):
    quiz(project, count=3)
    with ChatServer() as server:
        project.manifest("model", "mine", hosted=server.hosted(), modes=MODES)
        project.study(["full_think"], model="mine", datasets=["quiz"])
        rows, _ = run_stages(limit=2)
    folder = Path(shutil.move("results/mine/limit-2", "copy"))
    shutil.rmtree("results")
    shutil.rmtree(folder / "work")
    problems = {problem.id: problem for problem in read_asked(folder, "quiz")}
    transcripts = list(read_transcripts(folder, ("mine", "full_think", "quiz", 0)))
    assert problems.keys() == {row["problem_id"] for row in rows} == {each.problem_id for each in transcripts}
    sent = [body["messages"][-1]["content"] for body in server.bodies]
    for transcript in transcripts:
        problem, (call,) = problems[transcript.problem_id], transcript.calls
        assert (problem.gold, problem.options) == ("B", ("neon", "iron"))
        assert call.prompt.endswith("[user]\n" + next(text for text in sent if problem.text in text))
        assert (call.purpose, call.mode, call.tokens) == ("solve", "think", 20)
        assert (call.reasoning, call.text) == ("One and two make three.", "\\boxed{3}")


def test_the_shards_of_a_run_are_joined_and_a_run_that_leaves_the_study_goes(project):
    quiz(project, count=5)
    with CompletionsServer() as server:
        for methods in (["no_think", "full_think"], ["no_think"]):
            project.study(methods, datasets=["quiz"], engine={"url": server.url}, shards=2)
            run_stages()
    found = read_transcripts(Path("results/mine"), ("miniature", "no_think", "quiz", 0))
    assert sorted(transcript.problem_id for transcript in found) == list("01234")
    assert len(list(Path("results/mine/transcripts/quiz").glob("*@*"))) == 1


def test_the_prompt_of_a_continuation_is_what_the_engine_got_and_is_not_stored_twice():
    model, engine, calls = scripted_model(["First, add. Wait", "4", " Then check.", "It is 4."])

    async def strategy():
        thought = await model.resume(model.start(QUESTION, Mode.THINK), stop=["Wait"])
        thought = model.before(thought, " Wait")
        await model.resume(model.append(model.end_thinking(thought), "So: "), purpose="probe")
        longer = await model.resume(thought, stop=["check."])
        await model.resume(model.end_thinking(longer))

    asyncio.run(strategy())
    transcript = Transcript(*RUN, "1", "think", False, "", "", calls)
    assert list(transcript.prompts()) == engine.prompts
    assert engine.prompts[-1].endswith("<think>First, add. Then check.</think>")
    assert [call.mode for call in calls] == ["think"] * 4
    assert transcript.line().count(b"First") == 1


def test_runs_written_in_turn_are_read_apart_whatever_their_names(tmp_path):
    runs = [RUN, ("org_model", *RUN[1:]), ("m" * 300, *RUN[1:])]
    written = [answer(run, str(id), f"{id} ≤\n" * 100_000) for id in range(3) for run in runs]
    with TranscriptWriter(tmp_path, runs) as writer:
        for transcript in written:
            writer.add(transcript)
    for place, run in enumerate(runs):
        assert list(read_transcripts(tmp_path, run)) == written[place::3]
        assert run_file(tmp_path, run).resolve().parents[1] == tmp_path / "transcripts"


def test_a_damaged_file_is_named(tmp_path):
    with TranscriptWriter(tmp_path, [RUN]) as writer:
        writer.add(answer(RUN, "1", "It is 4."))
    path = run_file(tmp_path, RUN)
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(InputError, match=r"jsonl\.zst: damaged"):
        list(read_transcripts(tmp_path, RUN))
