"""Each task's examples and episodes, from a scripted model under Qwen3.5's real template."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from hrbench.base.problem import Problem
from hrbench.engines.request import Request, Sampling
from hrbench.models.spec import Markers
from hrbench.stages.train.episodes import WithSampling
from hrbench.stages.train.examples import Example
from hrbench.stages.train.tasks import TASKS
from hrbench.store.grades import open_grader
from hrbench.store.root import Store
from hrbench.study.recipe import Optimiser, RolloutSpec
from hrbench.study.selection import Selection
from hrbench.study.study import Study
from tests.models.test_templates import TRL
from tests.scripted import END, VOCABULARY, Says, ScriptedEngine, scripted_binding

PROBLEM = Problem("p", "What is 2+2?", "math", "4")
CLOSING = "\n</think>\n\n"
RIGHT, WRONG = "\\boxed{4}", "\\boxed{5}"
THOUGHT = "x" * 79 + CLOSING + RIGHT
EXAMPLE = Example("p", full_think_tokens=100, full_think_accuracy=0.75, cut_off_share=0)


def text(ids):
    return "".join(map(chr, ids))


@pytest.fixture
def with_task(project):
    template = (TRL / "qwen3_5_think.jinja").read_text()

    def run(method_id, script, work):
        study = Study(Selection(str(project.study([method_id], model="qwen3.5-9b"))))
        method = study.methods[method_id]
        inputs = SimpleNamespace(
            recipe=replace(study.recipes[method.recipes[0]], rollouts=RolloutSpec(samples=2)),
            method=method,
            role=next(role for role, weights in method.roles.items() if weights != "base"),
            prompts=study.prompts("qwen3.5-9b", method_id),
            recipe_prompts={},
        )
        base = scripted_binding(ScriptedEngine(script), template=template, markers=Markers(), max_tokens=5000)

        async def main():
            async with open_grader(Store(project.folder / "store"), study.datasets["mini_math"], 1) as grader:
                return await work(TASKS[inputs.recipe.task](inputs, base, grader))

        return asyncio.run(main()), base.engine

    return run


def make_example(task):
    return task.make_example(PROBLEM)


def play(*policy_script):
    def work(task):
        policy = replace(task.base, engine=ScriptedEngine(policy_script))
        return task.play(PROBLEM, EXAMPLE, [policy] * len(policy_script), 1)

    return work


def test_both_halves_of_a_dpo_pair_follow_the_prompt_of_inference_and_keep_their_reasoning(with_task):
    from trl.trainer.dpo_trainer import DataCollatorForPreference

    from hrbench.stages.train.trl.trainers import dpo_row, sft_row

    def script(prompt, request):
        if prompt.endswith(CLOSING):
            return "y" * 10 + RIGHT
        return ["brief", "a long way round"][request.repeat] + CLOSING + RIGHT

    async def work(task):
        await task.run(PROBLEM, 0, task.base)
        return await task.make_example(PROBLEM)

    example, engine = with_task("pt_dpo", script, work)
    asked = engine.prompts[0]
    assert asked.endswith("<|im_start|>assistant\n<think>\n")
    batch = DataCollatorForPreference(pad_token_id=0)([dpo_row(example)])
    halves = [
        text(ids[mask.bool()].tolist())
        for ids, mask in zip(batch["input_ids"], batch["attention_mask"], strict=True)
    ]
    assert halves == [
        asked + "brief" + CLOSING + RIGHT + END,
        asked + "a long way round" + CLOSING + RIGHT + END,
    ]
    row = sft_row(example)
    assert text(row["input_ids"]) == halves[0]
    assert asked + text(label for label in row["labels"] if label >= 0) == halves[0]


def test_a_no_think_target_closes_the_block_that_the_prompt_opened(with_task):
    example, engine = with_task(
        "pt_sft", lambda prompt, _: RIGHT if prompt.endswith(CLOSING) else THOUGHT, make_example
    )
    assert (text(example.chosen), text(example.rejected)) == (CLOSING + RIGHT + END, THOUGHT + END)
    assert text(example.prompt) + CLOSING in engine.prompts
    assert (example.full_think_tokens, example.full_think_accuracy) == (100, 1)


def test_the_routers_label_is_the_cheapest_mode_that_answers_correctly(with_task):
    def script(prompt, request):
        if prompt.endswith(CLOSING):
            return WRONG
        return (
            "x" * 1500 + CLOSING + RIGHT
            if request.sampling.max_tokens == 2048
            else "x" * 3000 + CLOSING + RIGHT
        )

    example, _ = with_task("rt_dpo", script, make_example)
    assert text(example.chosen) == '{"mode": "3", "budget": 2048}' + END
    assert text(example.rejected) == '{"mode": "2", "budget": null}' + END
    assert "Judge how hard" in text(example.prompt)
    assert text(example.prompt).endswith("<think>\n\n</think>\n\n")


def test_the_router_earns_what_the_base_model_makes_of_its_choice(with_task):
    choices = ['{"mode": "2"}', '{"mode": "1"}', '{"mode": "3", "budget": 999}']
    episodes, solver = with_task(
        "rt_grpo", lambda prompt, _: RIGHT if prompt.endswith(CLOSING) else THOUGHT, play(*choices)
    )
    assert [text(episode.completion) for episode in episodes] == [choice + END for choice in choices]
    assert [episode.reward for episode in episodes] == pytest.approx([1 + 0.5 * (1 - (14 + 10) / 100), 1, 1])
    assert [(request.repeat, request.sampling.max_tokens) for request in solver.requests] == [
        (1, 5000),
        (1, 5000),
        (1, 1024),
    ]


def test_drafts_are_ranked_by_the_outcome_of_both_passes(with_task):
    def script(prompt, request):
        return (
            [Says(RIGHT, [1, 1, 1]), Says("So " + RIGHT)][request.repeat]
            if prompt.endswith(CLOSING)
            else THOUGHT
        )

    example, _ = with_task("spec_dpo", script, make_example)
    assert (text(example.chosen), text(example.rejected)) == ("So " + RIGHT + END, RIGHT + END)


def test_a_draft_earns_through_the_real_trigger(with_task):
    episodes, _ = with_task("spec_grpo", [THOUGHT], play(RIGHT, WRONG, Says(WRONG, [1, 1, 1])))
    assert [episode.reward for episode in episodes] == pytest.approx([1.45, 0, 1])
    assert text(episodes[2].completion) == WRONG + END


def test_a_reward_of_ones_own_gets_the_outcome_of_the_whole_strategy(with_task, project):
    (project.folder / "my.py").write_text(
        "def mine(o, bonus):\n    mine.seen.append(o)\n    return bonus - o.tokens\nmine.seen = []"
    )
    project.manifest(
        "training", "spec_grpo", extends="spec_grpo", reward="../../my.py:mine", parameters={"bonus": 0.5}
    )

    async def work(task):
        episodes = await play(WRONG, Says(WRONG, [1, 1, 1]))(task)
        return episodes, sorted(task.inputs.recipe.reward.function.seen[-2:], key=lambda o: o.tokens)

    (episodes, seen), _ = with_task("spec_grpo", [THOUGHT], work)
    assert [episode.reward for episode in episodes] == [-9.5, -109.5]
    assert [(o.correct, o.tokens, o.full_think_tokens, o.decision, o.reply.text) for o in seen] == [
        (False, 10, 100, "no_think", WRONG),
        (True, 110, 100, "escalated", THOUGHT),
    ]


def test_the_policy_draws_by_the_optimisers_settings_alone_within_the_strategys_cap():
    engine, card = ScriptedEngine([RIGHT, RIGHT]), {"top_k": 20, "min_p": 0.05, "presence_penalty": 1.5}
    asked = Request(scripted_binding(engine).source, (65,), Sampling(0.7, 0.9, 1.05, 256, **card))
    for optimiser in (Optimiser(1e-6), Optimiser(1e-6, temperature=0.6, top_p=0.95, **card)):
        asyncio.run(WithSampling(engine, optimiser.sampling).generate(asked))
    assert [request.sampling for request in engine.requests] == [
        Sampling(1.0, max_tokens=256),
        Sampling(0.6, 0.95, max_tokens=256, **card),
    ]


def test_adaptthink_forces_half_of_a_group_into_each_mode(with_task):
    episodes, _ = with_task("adaptthink", [THOUGHT], play(RIGHT, CLOSING + RIGHT, WRONG, CLOSING + WRONG))
    assert [episode.reward for episode in episodes] == pytest.approx([0.30, 0.25, -0.70, -0.75])
    assert [text(episode.completion)[episode.forced_at] for episode in episodes] == ["\n", "x", "\n", "x"]
    assert text(episodes[0].prompt).endswith("<think>\n")


def test_the_concise_adapter_learns_the_shortest_direct_solution_as_its_thinking(with_task):
    def script(prompt, request):
        return (
            ["two and two make four", "2+2=4"][request.repeat] + "\n\n" + RIGHT
            if prompt.endswith(CLOSING)
            else THOUGHT
        )

    example, _ = with_task("mixreasoning", script, make_example)
    assert text(example.chosen) == "2+2=4" + CLOSING + RIGHT + END


def test_adr_tags_only_uncertain_reflection_as_hard(with_task):
    steps = ["a", "Wait, sure", "Wait, unsure", "unsure"]
    entropies = [float(character == "n") for character in "\n\n".join(steps)]
    example, _ = with_task(
        "adr", lambda *_: Says("\n\n".join(steps) + CLOSING + RIGHT, entropies), make_example
    )
    thinking = "<easy>a\n\nWait, sure</easy>\n\n<hard>Wait, unsure</hard>\n\n<easy>unsure</easy>"
    assert VOCABULARY.decode(example.chosen) == thinking + CLOSING + RIGHT


def test_adr_pays_easy_units_more_in_a_group_that_mostly_succeeds(with_task):
    easy, hard = "<easy>a</easy>" + CLOSING, "<hard>Wait</hard>" + CLOSING
    episodes, _ = with_task("adr", [], play(easy + RIGHT, hard + RIGHT, easy + WRONG, THOUGHT))
    assert [episode.reward for episode in episodes] == pytest.approx([0.925, 0.775, 0, 0])
