"""The process that trains, alone or as one of several under accelerate."""

import shutil
from contextlib import ExitStack

from hrbench.base.digests import digest
from hrbench.base.extras import requiring
from hrbench.base.files import write_text
from hrbench.errors import Exit, HRBenchError, RunError
from hrbench.stages.train.examples import MOST_CUT_OFF, Example
from hrbench.stages.train.inputs import TrainingInputs
from hrbench.stages.train.stage import FAILURE_FILE
from hrbench.stages.train.tasks.scorer import fit_scorer


def work(inputs: TrainingInputs) -> Exit:
    """Trains, and leaves a failure's cause in the checkpoint's folder for the job to report."""
    try:
        fit(inputs)
    except HRBenchError as error:
        # Several processes may fail at once, and the launcher kills the rest when the first has ended.
        write_text(inputs.folder / FAILURE_FILE, str(error))
        return error.status
    return Exit.OK


def fit(inputs: TrainingInputs) -> None:
    examples = usable_examples(inputs)
    if not inputs.recipe.trains_weights:
        fitted = fit_scorer(examples)
        return inputs.write_checkpoint([], digest=digest(fitted), is_adapter=False, coefficients=fitted)
    with requiring("local", "Training"):
        from hrbench.stages.train.trl.callbacks import last_saved
        from hrbench.stages.train.trl.saving import finish
        from hrbench.stages.train.trl.trainers import build_trainer

    with ExitStack() as stack:
        trainer = build_trainer(inputs, examples, stack)
        trainer.train(resume_from_checkpoint=last_saved(inputs.trainer_folder))
    finish(trainer, inputs)
    if trainer.is_world_process_zero():
        shutil.rmtree(inputs.trainer_folder)


def usable_examples(inputs: TrainingInputs) -> list[Example]:
    """The examples that the recipe's algorithm can learn from."""
    recipe, examples = inputs.recipe, inputs.read_examples()
    if (share := sum(example.cut_off_share for example in examples) / len(examples)) > MOST_CUT_OFF:
        raise RunError(
            f"{share:.0%} of the rollouts were cut off at {recipe.rollouts.sampling.max_tokens:,} tokens. "
            "Raise rollouts.sampling.max_tokens."
        )
    if recipe.algorithm in ("grpo", "logistic"):
        return examples

    def is_usable(example: Example) -> bool:
        targets = [example.chosen, example.rejected] if recipe.algorithm == "dpo" else [example.chosen]
        return all(
            target and len(example.prompt) + len(target) <= recipe.optimiser.max_length for target in targets
        )

    if usable := list(filter(is_usable, examples)):
        return usable
    solved = sum(example.chosen is not None for example in examples)
    needs = "a correct rollout and a worse one" if recipe.algorithm == "dpo" else "a correct rollout"
    raise RunError(
        f"no usable examples: an example needs {needs} within optimiser.max_length, and {solved:,} of "
        f"{len(examples):,} problems have a correct one. Raise train_limit or rollouts.samples."
    )
