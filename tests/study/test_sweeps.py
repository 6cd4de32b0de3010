import json
from pathlib import Path

import pytest

from hrbench.jobs.plan_file import read_plan, write_plan
from hrbench.manifests.method_names import MethodName, split_names
from tests.currency.quiz import RESULTS, number_of, verdicts
from tests.in_process import jobs_of

THINK_BELOW = """\
from hrbench.api import Answer, Mode

async def think_below(question, model, k: int = 0, tokens: str = "few"):
    mode = Mode.THINK if int(question.text.split("number ")[1].split("?")[0]) < k else Mode.NO_THINK
    return Answer(await model.generate(question, mode), str(mode))
"""
SCRATCH = ("run", "--study=scratch", "--models=pupil", "--datasets=quiz")


@pytest.fixture
def quiz(quiz):
    (quiz.project.folder / "mine.py").write_text(THINK_BELOW)
    quiz.project.manifest("method", "below", family="routing", strategy="../../mine.py:think_below")
    return quiz


def sweep(quiz, values, **fields):
    quiz.study(runs={"swept": {"models": ["pupil"], "methods": ["below"], "sweep": values}}, **fields)


def scratch_table(quiz, name):
    (path,) = quiz.project.folder.glob(f"results/scratch/*/{name}")
    return quiz.project.table(path)


def test_a_sweep_gives_a_run_and_a_column_for_each_value_and_sends_shared_requests_once(quiz):
    sweep(quiz, {"k": [0, 10, 20]})
    quiz.reference(
        "pupil,below[k=10],quiz,accuracy,75\n",
        {"metric": "accuracy", "method": "below[k=20]", "dataset": "quiz", "above": 60},
    )
    assert len(quiz.run()) == 40
    assert quiz.accuracies() == {"below[k=0]": 50, "below[k=10]": 75, "below[k=20]": 100}
    assert [row["k"] for row in quiz.project.table(RESULTS / "runs.csv")] == ["0", "10", "20"]
    assert verdicts(quiz.verify()) == ["reproduced"] and verdicts(quiz.verify(), "claims") == ["holds"]
    assert [run.method for run in jobs_of(claim="T0").plan.runs] == ["below[k=20]"]


def test_a_product_is_selected_whole_or_by_one_value_in_any_order(quiz):
    sweep(quiz, {"tokens": ["a, b", "c"], "k": [1, 2]})
    ids = [
        'below[tokens="a, b",k=1]',
        'below[tokens="a, b",k=2]',
        "below[tokens=c,k=1]",
        "below[tokens=c,k=2]",
    ]
    assert [run.method for run in jobs_of(methods="below").plan.runs] == ids
    assert [run.method for run in jobs_of(methods='below[k=2,tokens="a, b"]').plan.runs] == [ids[1]]
    quiz.run()
    first = quiz.project.table(RESULTS / "runs.csv")[0]
    assert (first["parameter_tokens"], first["tokens"]) == ("a, b", "5.75")


def test_a_swept_value_comes_before_the_models_own(project):
    project.manifest(
        "model", "own", extends="miniature", parameters={"speculative_entropy": {"threshold": 0.9}}
    )
    project.study(["speculative_entropy"], model="own")
    study = jobs_of(methods="speculative_entropy[threshold=0.2]").plan.study
    assert study.method("own", "speculative_entropy[threshold=0.2]").parameters["threshold"] == 0.2


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"kk": [1]}, "takes no 'kk'. Did you mean 'k'?"),
        ({"k": [0.5]}, "below[k=0.5]: parameters.k: 0.5 is not valid"),
        ({"k": 3}, "sweep.k: 3 is not valid. Write a list"),
        ({"k": [[1]]}, "A value is a number"),
        ({name: list(range(99)) for name in "abcde"}, "the limit is 1,000"),
    ],
)
def test_a_bad_sweep_is_named(quiz, values, message):
    sweep(quiz, values)
    assert message in quiz.hrbench("plan", "--study=mine", status=2)


@pytest.mark.parametrize("value", [0.1, -3, 1e-7, True, "word", "1", "true", 'a "b" [c], d|e', "思考"])
def test_an_id_gives_its_value_back(value):
    name = MethodName("m", {"a": value, "b": 2})
    (text, other) = split_names(f"{name},other")
    (read,) = MethodName.parse(text)
    assert (read, type(read.parameters["a"]), other) == (name, type(value), "other")


def test_scratch_runs_what_the_selectors_name_with_no_study(quiz):
    quiz.hrbench(*SCRATCH, "--methods=no_think,mine.py:think_below[k=4|20]")
    assert {row["method"]: row["accuracy"] for row in scratch_table(quiz, "runs.csv")} == {
        "no_think": "50.0",
        "think_below[k=4]": "60.0",
        "think_below[k=20]": "100.0",
    }
    *_, report, _, advice = quiz.out.splitlines()
    assert report.endswith("report.html") and advice.startswith("pupil on quiz: use no_think")


def test_a_function_joins_a_study_in_the_repeats_that_all_its_runs_have(quiz):
    quiz.study(runs={"all": {"models": ["pupil"], "methods": ["no_think"], "repeats": [0, 1]}})
    runs = jobs_of(methods="mine.py:think_below").plan.runs
    assert list(map(str, runs)) == ["pupil/think_below/quiz/0", "pupil/think_below/quiz/1"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give it models, methods and datasets"),
        (["--methods=no_thnk"], "methods: no method is called 'no_thnk'. Did you mean 'no_think'?"),
        (["--methods=mine.py:think"], "has no async function 'think'. Did you mean 'think_below'?"),
        (["--methods=gone.py:think"], "cannot import"),
        (["--methods=below[k"], "is not of the form method[parameter=value"),
        (["--methods=below[k=1,2]"], "as in method[k=1|2]"),
        (["--methods=below[k=1,k=2]"], "gives k twice"),
        (["--methods=mine.py"], "as in mine.py:function"),
        (["--methods=mine.py:think_below,other.py:think_below"], "two methods are called think_below"),
        (["--methods=manifests/methods/below.yaml"], "is a path"),
        (["--methods=below", "--problems=3,77"], "there is no problem '77' in quiz"),
    ],
)
def test_a_bad_selection_of_scratch_is_named(quiz, words, message):
    assert message in quiz.hrbench(*SCRATCH, *words, status=2)


def test_named_problems_alone_are_asked_and_leave_the_rest_to_do(quiz):
    (quiz.project.folder / "exam.csv").write_text("id,problem,a,b,answer\nx,Is number 50 a metal?,no,yes,B")
    quiz.project.manifest("dataset", "exam", extends="quiz", path="../../exam.csv", rows=1)
    quiz.dataset(rows=20)
    quiz.study(["no_think"], datasets=["quiz", "exam"])
    assert sorted(map(number_of, quiz.run("--problems=7,12"))) == [7, 12]
    assert quiz.verify("--study=mine", "--problems=7,12")["numbers"][0]["partial"]
    quiz.hrbench("plan", "--study=mine", "--datasets=quiz", "--json")
    assert json.loads(quiz.out)["models"][0]["requests"] == 20
    assert len(quiz.run()) == 19


def test_a_plan_keeps_its_draws_and_its_folder_in_its_file(quiz):
    plan = jobs_of(methods="no_think", retry_failed=True).plan.with_draws({"quiz": (3, 2)})
    write_plan(plan, plan.file)
    read = read_plan(Path("results/mine/methods-no_think.settled/work/plan.json"))
    assert [(run.repeat, len(read.places(run, 20))) for run in read.runs] == [(0, 3), (1, 3)]
    assert (read.folder, read.selection.retry_failed) == (plan.folder, True)
