from hrbench.digests import digest
from hrbench.models.prompts import Prompt, RouterReply
from hrbench.models.reasoning import Markers
from hrbench.problem import Problem
from hrbench.study.recipe import Lora, Optimiser, Recipe


def test_the_parts_of_a_checkpoints_key_never_change():
    """A new field in one of these would retrain every stored checkpoint. Leave it out while it is unset."""
    parts = [
        Recipe("id", "depth", "sft", "data", 1, Optimiser(1e-6), lora=Lora()),
        Prompt("id", "u", reply=RouterReply("f", {})),
        Markers(),
        Problem("1", "t", "math"),
    ]
    assert digest(parts) == "bdf7872b57d8f0d00feef99ffa592c2f48a867581184049712c7428167b73c61"
