import pytest

from hrbench.base.paths import MANIFESTS
from tools.miniature.__main__ import main
from tools.miniature.curriculum import Curriculum
from tools.miniature.datasets import draw_datasets
from tools.miniature.prompts import Prompts
from tools.miniature.tokenizer import build_tokenizer


@pytest.mark.slow
def test_a_build_repeats_under_its_seed_and_never_draws_a_problem_of_its_datasets(tmp_path, monkeypatch):
    def weights(seed, folder):
        main(["--steps", "2", "--seed", str(seed), "--out", str(tmp_path / folder)])
        return (tmp_path / folder / "models" / "miniature" / "model.safetensors").read_bytes()

    assert weights(1, "first") == weights(1, "again") != weights(2, "other")

    curricula = []
    monkeypatch.setattr("tools.miniature.training._train", lambda *arguments: curricula.append(arguments[2]))
    weights(1, "untrained")
    prompts = Prompts(MANIFESTS / "models" / "miniature.yaml")
    unguarded = Curriculum(prompts, build_tokenizer(prompts.phrases), held_out=[], seed=1)
    held_out = {problem for problems in draw_datasets(1).values() for problem in problems}
    assert held_out & {unguarded.problem() for _ in range(5000)}
    assert not held_out & {curricula[0].problem() for _ in range(5000)}
