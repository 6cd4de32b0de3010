import pytest

from tests.chat_server import MODES, ChatServer
from tests.in_process import quiz, run_stages


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ("{}[question.domain]", "its strategy raised KeyError: “'choice'”"),
        ("reply", "its strategy must return Answer(reply, decision)"),
        ("Answer(reply.text, 'no_think')", "its strategy must return Answer(reply, decision)"),
        ("Answer(reply, None)", "its strategy must return Answer(reply, decision)"),
    ],
)
def test_a_faulty_strategy_fails_its_run_and_is_never_scored(project, result, cause):
    (project.folder / "mine.py").write_text(
        "from hrbench.api import Answer, Mode\n"
        "async def answer(question, model):\n"
        "    reply = await model.generate(question, Mode.NO_THINK)\n"
        f"    return {result}\n"
    )
    quiz(project, count=1)
    project.manifest("method", "faulty", family="baseline", strategy=f"{project.folder}/mine.py:answer")
    with ChatServer() as server:
        project.manifest("model", "mine", hosted=server.hosted(), modes=MODES)
        project.study(["faulty"], model="mine", datasets=["quiz"])
        rows, (run,) = run_stages()
    assert rows == []
    assert cause in run.failure
