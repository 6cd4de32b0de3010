import pytest

from tests.chat_server import ChatServer
from tests.currency.quiz import Quiz, pupil


@pytest.fixture
def quiz(project, capsys):
    with ChatServer(pupil) as server:
        yield Quiz(project, server, capsys).write()
