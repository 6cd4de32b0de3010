"""What a run is charged. The scripted host's replies cost 5 tokens, or 20 if they reason."""

import pytest

from tests.chat_server import MODES, ChatServer
from tests.in_process import quiz, run_stages

STRATEGY = """
from hrbench.api import Answer, Mode

async def thrice(question, model):
    for sample in range(3):
        await model.generate(question, Mode.NO_THINK, purpose="route", sample=sample)
    return Answer(await model.generate(question, Mode.THINK), "think")
"""


@pytest.mark.parametrize(("uncharged", "tokens"), [([], "35"), (["route"], "20")])
def test_calls_of_one_purpose_add_up_and_an_uncharged_one_keeps_its_column(project, uncharged, tokens):
    quiz(project, count=1)
    (project.folder / "thrice.py").write_text(STRATEGY)
    project.manifest("method", "thrice", family="routing", strategy=f"{project.folder}/thrice.py:thrice")
    with ChatServer() as server:
        project.manifest("model", "mine", hosted=server.hosted(), modes=MODES)
        project.study(["thrice"], model="mine", datasets=["quiz"], uncharged=uncharged)
        (row,), _ = run_stages()
    assert (row["tokens"], row["tokens_route"], row["tokens_solve"]) == (tokens, "15", "20")
