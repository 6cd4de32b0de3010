"""Opens results: a results folder, a part of one, a pack, or a table from anywhere."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from hrbench.claims.quantities import Cell
from hrbench.errors import LONGEST_LINE, Exit, InputError, shortened, some
from hrbench.results.names import KINDS, Kind, Names
from hrbench.results.pack_file import Pack, is_pack, naming_pack, read_pack
from hrbench.results.problems import CELL, PROBLEMS, RUN, cell_checksums, check_problems, read_problems_table
from hrbench.results.study_json import (
    FILE_NAME,
    DatasetInfo,
    Description,
    MethodInfo,
    ModelInfo,
    RunInfo,
    read_description,
)
from hrbench.results.transcripts import in_pack, run_file

EDITED = (
    "has rows in problems.csv that are not what the workflow wrote. The file was edited or damaged: "
    "if these results are yours, run the workflow again, which makes it anew"
)
REPACKED = "rests on a file that was changed after it was packed. Ask for another copy"
UNRECORDED = (
    "study.json has no settings or checksums, as version 0.1 wrote it, so an edit to the results "
    "or to the study can go unseen. Running the study again adds them, and generates nothing that is stored."
)


@dataclass(frozen=True)
class Results:
    problems: pd.DataFrame
    description: Description
    """Its `study` is empty for a table that belongs to none."""
    folder: Path | None = None
    reference: Path | None = None
    """The study's own, if they were opened through a study on this machine."""
    unusable: Mapping[Cell, tuple[Literal["edited", "stale", "incomplete"], str]] = field(
        default_factory=dict
    )
    """Runs whose rows no verdict may rest on, with the reason."""
    warnings: Sequence[str] = ()
    pack: Pack | None = None
    """If they came in one. `folder` is then where it was unpacked."""


class NoResults(InputError):
    status = Exit.MISSING


def open_results(path: Path, read: Callable[[Path], Results] | None = None) -> Results:
    """A results folder, a pack or a table. `read` opens a folder or a table in a way of the caller's."""
    read = read or open_alone
    if not is_pack(path):
        return read(path)
    pack = read_pack(path)
    with naming_pack(pack):
        results = replace(read(pack.folder), folder=pack.folder, pack=pack)
    if not pack.changed:
        return results
    runs = results.description.runs
    own = {str(in_pack(run_file(Path(), (*run.cell, run.repeat)))): run.cell for run in runs}
    cells = {own[name] for name in pack.changed} if own.keys() >= {*pack.changed} else own.values()
    names = shortened(", ".join(pack.changed), LONGEST_LINE)
    return replace(
        results,
        unusable={**results.unusable, **dict.fromkeys(cells, ("edited", REPACKED))},
        warnings=[
            f"{path} was changed after it was packed. These fail their checksums: {names}.",
            *results.warnings,
        ],
    )


def table_in(path: Path) -> Path:
    if path.suffix in (".eval", ".json", ".jsonl") and path.is_file():
        raise InputError(f"{path}: not a table. If it is another tool's log, `hrbench import` reads it.")
    if path.is_dir() and not (path / PROBLEMS).exists():
        inside = sorted(path.glob(f"*/{PROBLEMS}"), key=lambda table: -table.stat().st_mtime)
        hint = f" The latest results inside it: {some([str(each.parent) for each in inside], 3)}"
        raise NoResults(f"{path}: holds no results. It should have a {PROBLEMS}.{hint * bool(inside)}")
    return path / PROBLEMS if path.is_dir() else path


def open_alone(path: Path) -> Results:
    """A folder or a table, with no study."""
    if (path / FILE_NAME).is_file():
        return open_folder(path)
    results = lone_results(read_problems_table(table_in(path)), {}, str(path))
    return replace(results, folder=path if path.is_dir() else None)


def open_folder(folder: Path) -> Results:
    description = read_description(folder)
    if not (folder / PROBLEMS).exists():
        return replace(nothing_yet(description), folder=folder)
    problems = read_problems_table(folder / PROBLEMS)
    if description.imported:
        return as_imported(Results(problems, description, folder), description)
    if description.checksums is None or description.settings is None:
        return Results(problems, description, folder, warnings=[UNRECORDED])
    found, written = cell_checksums(problems), description.checksums
    cells = {
        *(run.cell for run in description.runs),
        *problems[CELL].drop_duplicates().itertuples(False, None),
    }
    edited = [cell for cell in cells if found.get(key := "/".join(cell)) != written.get(key)]
    return Results(problems, description, folder, unusable=dict.fromkeys(edited, ("edited", EDITED)))


def empty_description(about: str = "") -> Description:
    """Of results that belong to no study, and have no run yet."""
    return Description(
        study="",
        about=about,
        command=(),
        selectors={},
        overrides=(),
        average_over=(),
        runs=(),
        models={},
        methods={},
        datasets={},
        tables={},
        reference=None,
    )


def nothing_yet(planned: Description) -> Results:
    return Results(check_problems(pd.DataFrame()), planned)


def narrowed(whole: Results, planned: Description) -> Results:
    """What stored results have of a selection, on all their problems, held to what the study says today."""
    found = whole.description
    if found.study != planned.study:
        raise InputError(
            f"These are results of the study {found.study}, not {planned.study}. Give it with --study."
        )
    stored = {(run.model, run.method, run.dataset, run.repeat): run for run in found.runs}
    runs = tuple(stored.get((run.model, run.method, run.dataset, run.repeat), run) for run in planned.runs)
    parts = ("problems", "limit")
    selectors = {name: value for name, value in planned.selectors.items() if name not in parts}
    selectors |= {name: value for name, value in found.selectors.items() if name in parts}
    description = replace(
        planned,
        runs=runs,
        selectors=selectors,
        command=found.command,
        overrides=found.overrides,
        settings=found.settings,
        models={**planned.models, **found.models},
        methods={**planned.methods, **found.methods},
        datasets={**planned.datasets, **found.datasets},
    )
    return replace(whole, description=description)


def open_table(path: Path, planned: Description) -> Results:
    """A table from elsewhere, in the place of a study's own results. Its repeats are its own affair."""
    problems = _with_ids(read_problems_table(path), Names(planned))[0]
    repeats = problems.groupby(CELL)["repeat"].unique().to_dict()
    cells = {(run.model, run.method, run.dataset): run for run in planned.runs}
    # The notes say where our set-up departs from the paper's, and these results were not made with ours.
    runs = tuple(
        replace(run, repeat=int(repeat), notes=())
        for cell, run in cells.items()
        for repeat in repeats.get(cell, [0])
    )
    return Results(problems, replace(planned, runs=runs, settings=None))


def lone_results(
    problems: pd.DataFrame, sizes: Mapping[str, int], name: str = "", references: Sequence[Path] = ()
) -> Results:
    """A checked table that belongs to no study. It is taken to be what was planned."""
    problems, spelling = _with_ids(problems, Names(others={"dataset": sizes}, references=references))
    runs = problems[RUN].drop_duplicates().to_numpy().tolist()
    datasets = {name: name for name in sizes} | spelling["dataset"]
    description = replace(
        empty_description(name),
        average_over=tuple(sizes),
        runs=tuple(
            RunInfo(model, method, dataset, repeat, None, None) for model, method, dataset, repeat in runs
        ),
        models={key: ModelInfo(name) for key, name in spelling["model"].items()},
        methods={key: MethodInfo(name, "", "") for key, name in spelling["method"].items()},
        datasets={key: DatasetInfo(name, "", sizes.get(key)) for key, name in datasets.items()},
    )
    return Results(problems, description)


def as_imported(results: Results, imported: Description) -> Results:
    """An imported table with what its rows cannot say: which problems failed, and which logs are partial."""
    names = Names(results.description)
    told = {
        (
            *(names.find(kind, name) or name for kind, name in zip(KINDS, run.cell, strict=True)),
            run.repeat,
        ): run
        for run in imported.runs
    }
    runs = tuple(
        replace(run, flag=own.flag, failed_problems=own.failed_problems, provenance=own.provenance)
        if (own := told.get((*run.cell, run.repeat)))
        else run
        for run in results.description.runs
    )
    unusable = dict(results.unusable)
    for (model, method, dataset, _), run in told.items():
        if fault := run.provenance.get("incomplete"):
            unusable[str(model), str(method), str(dataset)] = (
                "incomplete",
                f"was imported incomplete: {fault}",
            )
    return replace(results, description=replace(results.description, runs=runs), unusable=unusable)


def _with_ids(problems: pd.DataFrame, names: Names) -> tuple[pd.DataFrame, dict[Kind, dict[str, str]]]:
    """The table with ids in place of display names, and how it spelt each."""
    spelling: dict[Kind, dict[str, str]] = {}
    for kind in KINDS:
        found = {name: names.find(kind, name) or name for name in problems[kind].unique()}
        # Two spellings in one table may be two things, so they are kept apart.
        ids = {name: key if list(found.values()).count(key) == 1 else name for name, key in found.items()}
        problems = problems.assign(**{kind: problems[kind].map(ids)})
        spelling[kind] = {key: name for name, key in ids.items()}
    return problems, spelling
