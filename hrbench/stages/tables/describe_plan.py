"""Describes what a plan's results folder is meant to hold."""

import os

from hrbench.jobs.run_records import RunRecords
from hrbench.manifests.method_names import base_of
from hrbench.results.study_json import (
    DatasetInfo,
    MethodInfo,
    ModelInfo,
    ResultsDescription,
    RunInfo,
    TableInfo,
)
from hrbench.study.judge_spec import JudgeSpec
from hrbench.study.plan import Plan
from hrbench.study.runs import Run, Scope, distinct
from hrbench.study.study import Departure

WITHOUT_JUDGE = "Graded without the study's LLM judge, so a right answer in an unusual form counts as wrong."


def describe(plan: Plan) -> ResultsDescription:
    """Describes a plan's results as far as they are known before anything has run."""
    study, selection = plan.study, plan.selection
    return ResultsDescription(
        study=study.id,
        about=study.about,
        command=tuple(selection.arguments(selectors=False)),
        selectors=selection.selectors,
        overrides=(*(f"switch={name}" for name in selection.switch), *selection.overrides),
        average_over=study.average_over,
        runs=tuple(_run_info(plan, run) for run in plan.runs),
        models={
            id: ModelInfo(
                model.name,
                model.billion_parameters,
                study.replaced["models"].get(id),
                model.price,
                about=model.about,
            )
            for id, model in study.models.items()
        },
        methods={id: _method_info(plan, id) for id in study.methods},
        datasets={
            id: DatasetInfo(
                spec.name,
                spec.domain,
                spec.rows,
                spec.confidential,
                study.replaced["datasets"].get(id),
                about=spec.about,
            )
            for id, spec in study.datasets.items()
        },
        tables={
            id: TableInfo(
                table.title,
                distinct(runs, "model"),
                distinct(runs, "method"),
                distinct(runs, "dataset"),
                table.columns,
            )
            for id, table in study.tables.items()
            if (runs := [run for run in study.runs if run in table.scope])
        },
        reference=_reference(plan),
        held_to_numbers=study.held_to_numbers,
        baselines=study.baselines,
        report=study.report,
        settings=RunRecords(plan).settings(),
    )


def _reference(plan: Plan) -> str | None:
    reference = plan.study.reference
    return os.path.relpath(reference, plan.folder.resolve()) if reference and "/" in reference else reference


def _run_info(plan: Plan, run: Run) -> RunInfo:
    departures = [departure for departure in plan.study.departures if run in departure.scope]
    if (judge := plan.study.judge) and run.dataset in judge.datasets and (text := _judge_departure(judge)):
        departures.append(Departure(text, Scope(), flag=True))
    return RunInfo(
        *run.key,
        run.basis,
        plan.problem_count(run),
        notes=tuple(departure.text for departure in departures),
        flag=" ".join(departure.text for departure in departures if departure.flag) or None,
    )


def _judge_departure(judge: JudgeSpec) -> str | None:
    assert judge.model.hosted
    if not judge.enabled:
        return WITHOUT_JUDGE
    if judge.published_with not in (None, used := judge.model.hosted.model):
        return f"Judged by {used}, where the published numbers were judged by {judge.published_with}."
    return None


def _method_info(plan: Plan, id: str) -> MethodInfo:
    study, method = plan.study, plan.study.methods[id]
    regime = study.recipes[method.recipes[-1]].algorithm if method.recipes else "training_free"
    swept = study.method_names[id].parameters if id in study.method_names else {}
    return MethodInfo(
        method.name,
        method.family,
        regime,
        method.citation,
        method.fidelity,
        method.differs,
        about=method.about,
        sweep=base_of(id) if swept else None,
        swept=swept,
        from_python=base_of(id) in plan.selection.functions,
    )
