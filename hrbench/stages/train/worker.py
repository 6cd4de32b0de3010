"""The process that trains, alone or as one of several under accelerate."""

import shutil
from contextlib import ExitStack

from hrbench.base.extras import requiring
from hrbench.base.files import replacing
from hrbench.errors import Exit, HRBenchError, RunError
from hrbench.stages.train.examples import MOST_CUT_OFF, Lesson, lessons_file, read_lessons
from hrbench.stages.train.inputs import Course
from hrbench.stages.train.stage import FAILURE_FILE


def work(course: Course) -> Exit:
    """A failure's cause is left in the checkpoint's folder, for the job that started this process."""
    try:
        fit(course)
    except HRBenchError as error:
        # Several processes may fail at once, and the launcher kills the rest when the first has ended.
        with replacing(course.folder / FAILURE_FILE) as path:
            path.write_text(str(error), encoding="utf-8")
        return error.status
    return Exit.OK


def fit(course: Course) -> None:
    folder = course.folder
    lessons = usable_lessons(course)
    with requiring("local", "Training"):
        from hrbench.stages.train.trl.callbacks import last_saved
        from hrbench.stages.train.trl.saving import finish
        from hrbench.stages.train.trl.trainers import build_trainer

    with ExitStack() as stack:
        trainer = build_trainer(course, lessons, folder / "trainer", stack)
        trainer.train(resume_from_checkpoint=last_saved(folder / "trainer"))
    finish(trainer, course, folder)
    if trainer.is_world_process_zero():
        shutil.rmtree(folder / "trainer")


def usable_lessons(course: Course) -> list[Lesson]:
    """Those that the recipe's algorithm can learn from, in an order that no sharding changes."""
    recipe = course.recipe
    files = [lessons_file(job.folder, course.lessons_key) for job in course.job.needed("sample")]
    if not all(path.exists() for path in files):
        raise RunError(
            f"its lessons are gone. Delete {course.plan.folder / 'work'} and run the same command again."
        )
    lessons = sorted(
        (lesson for path in files for lesson in read_lessons(path)), key=lambda lesson: lesson.problem_id
    )
    if (share := sum(lesson.cut_off_share for lesson in lessons) / len(lessons)) > MOST_CUT_OFF:
        raise RunError(
            f"{share:.0%} of the rollouts were cut off at {recipe.rollouts.sampling.max_tokens:,} tokens. "
            "Raise rollouts.sampling.max_tokens."
        )
    if recipe.algorithm == "grpo":
        return lessons

    def is_usable(lesson: Lesson) -> bool:
        targets = [lesson.chosen, lesson.rejected] if recipe.algorithm == "dpo" else [lesson.chosen]
        return all(
            target and len(lesson.prompt) + len(target) <= recipe.optimiser.max_length for target in targets
        )

    if usable := list(filter(is_usable, lessons)):
        return usable
    solved = sum(lesson.chosen is not None for lesson in lessons)
    needs = "a correct rollout and a worse one" if recipe.algorithm == "dpo" else "a correct rollout"
    raise RunError(
        f"no usable examples: an example needs {needs} within optimiser.max_length, and {solved:,} of "
        f"{len(lessons):,} problems have a correct one. Raise train_limit or rollouts.samples."
    )
