import pytest

from tests.chat_server import MODES, ChatServer, says
from tests.in_process import run_stages


@pytest.mark.parametrize(("confidential", "extracted"), [(False, ["7", "42"]), (True, ["7", ""])])
def test_of_a_confidential_dataset_only_an_answer_of_one_character_is_kept(project, confidential, extracted):
    path = project.folder / "sums.csv"
    path.write_text("problem,answer\nSmall?,7\nLarge?,42\n")
    project.manifest("dataset", "sums", domain="math", path=path, confidential=confidential)
    with ChatServer(lambda body: says("\\boxed{7}" if "Small" in str(body) else "\\boxed{42}")) as server:
        project.manifest("model", "mine", hosted=server.hosted(), modes=MODES)
        project.study(["no_think"], model="mine", datasets=["sums"])
        rows, _ = run_stages()
    assert [row["extracted"] for row in sorted(rows, key=lambda row: row["problem_id"])] == extracted
