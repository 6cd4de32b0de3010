"""The one opener of results: a results folder, a pack, an import or a table from anywhere."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hrbench.base.digests import file_digest
from hrbench.base.problem import Problem
from hrbench.claims.quantities import Cell
from hrbench.data.spec import DatasetSpec
from hrbench.errors import LONGEST_LINE, Exit, InputError, shortened, some
from hrbench.results import migrations
from hrbench.results.caveats import Caveat, Unusable
from hrbench.results.known_datasets import dataset_size, known_dataset, readers_catalog
from hrbench.results.names import KINDS, Kind, Names
from hrbench.results.pack_file import Pack, is_pack, naming_pack, read_pack
from hrbench.results.problem_sets import ProblemSet, problem_set
from hrbench.results.problems import PROBLEMS, RUN, check_problems, edited_cells, read_problems_table
from hrbench.results.references import choose_reference, read_sizes
from hrbench.results.runs import RUNS
from hrbench.results.stopping import STOPPING
from hrbench.results.study_json import FILE_NAME, DatasetInfo, ResultsDescription, RunInfo, read_description
from hrbench.results.summary import Summary, by_dataset, stand_in_rows
from hrbench.results.transcripts import (
    TRANSCRIPTS,
    RunKey,
    Transcript,
    in_pack,
    read_asked,
    read_transcripts,
    run_file,
)

EDITED = (
    "has rows in problems.csv that are not what was written. That file or study.json was edited or damaged: "
    "if these results are yours, run the workflow or the import again, which makes them anew"
)
REPACKED = "rests on a file that was changed after it was packed. Ask for another copy"
UNRECORDED = (
    "study.json has no settings or checksums, as version 0.1 wrote it, so an edit to the results "
    "or to the study can go unseen. Running the study again adds them, and generates nothing that is stored."
)
UNDESCRIBED = (
    f"These results have no {FILE_NAME}, so they are taken as they are. It cannot be checked whether they "
    "are stale, or were made with this study's settings at all."
)
SUMMARISED = (
    "These results are a summary table. Only its accuracies and token counts are checked, with the most "
    "noise that one run can have. A run has all the selected problems, unless a column `problems` says less."
)
PARTS = ("problems", "limit")
"""The selectors that choose among a dataset's problems."""


@dataclass(frozen=True)
class PlannedStudy:
    """A selection of a study as this machine has it today, which results can be held to."""

    description: ResultsDescription
    reference: Path | None
    datasets: Mapping[str, DatasetSpec]
    staleness: Callable[["Results"], tuple[Mapping[Cell, Unusable], Sequence[Caveat]]]
    """Finds the runs that the study would now make otherwise."""


@dataclass(frozen=True)
class Results:
    problems: pd.DataFrame
    description: ResultsDescription
    path: Path = Path()
    """The path that the user gave."""
    folder: Path | None = None
    """The absolute path of the results folder, or of the place where a pack was unpacked."""
    pack: Pack | None = None
    edition: str | None = None
    """The digest of `study.json` when the rows were read. None if there is no such file."""
    unusable: Mapping[Cell, Unusable] = field(default_factory=dict)
    caveats: Sequence[Caveat] = ()
    references: Sequence[Path] = ()
    reference_sizes: Mapping[str, int] = field(default_factory=dict)
    """How many problems each dataset had where the reference's numbers were made."""
    source: "Results | None" = None
    """The same results as they are stored, before a study or a reference selected and named their runs."""
    summary: Summary = field(default_factory=dict)
    """The means that a summary table gives. `problems` then only stands in for the rows that it lacks."""

    def with_rows(self) -> "Results":
        """These results, if they have a row for each problem."""
        if self.summary:
            raise InputError(
                f"{self.path}: is a summary table, which only `verify` takes, and without --regrade. "
                f"This needs a row for each problem, as {PROBLEMS} has."
            )
        return self

    @property
    def stored(self) -> "Results":
        return self.source or self

    @cached_property
    def names(self) -> Names:
        return Names(self.description, {"dataset": self.reference_sizes}, self.references)

    @cached_property
    def problem_sets(self) -> Mapping[Cell, ProblemSet]:
        """Which problems each run has. A run whose repeats differ in them is unusable."""
        counts: Counter[Any] = Counter(self.problems.groupby(RUN).size().to_dict())
        counts.update(run.key for run in self.description.runs for _ in run.failed_problems)
        most = {key[:3]: count for key, count in sorted(counts.items(), key=lambda item: item[1])}
        return {
            run.cell: problem_set(
                self.description, run, most[run.cell], self.reference_sizes.get(run.dataset)
            )
            for run in self.description.runs
            if run.cell in most
        }

    def cells_that_are(self, kind: str) -> set[Cell]:
        """The runs that are unusable for this kind of reason."""
        return {cell for cell, fault in self.unusable.items() if fault.kind == kind}

    def was_replaced(self, run: RunKey) -> bool:
        """True if the folder has other answers for this run than it had when it was opened."""
        if not (self.folder and self.edition) or self.edition == file_digest(self.folder / FILE_NAME):
            return False
        return _record_of(self.stored.description, run) != _record_of(read_description(self.folder), run)

    def transcripts(self, run: RunKey) -> Iterator[Transcript]:
        """Reads a run's answers from disk, and raises if the folder has since been written again."""
        if not self.folder:
            return
        if self.was_replaced(run):
            raise InputError(
                f"{self.path}: was written again after it was opened, so the replies of "
                f"{' '.join(run[:3])} are no longer those of these grades. Load it again. To keep the "
                "replies of two runs, give each its own output folder."
            )
        read = read_transcripts if (self.folder / TRANSCRIPTS).exists() else migrations.old_transcripts
        with naming_pack(self.pack):
            yield from read(self.folder, run)

    def asked(self, dataset: str) -> Iterator[Problem]:
        """The problems of a dataset as they were asked, if the results have their text."""
        if self.folder:
            read = read_asked if (self.folder / TRANSCRIPTS).exists() else migrations.old_problems
            with naming_pack(self.pack):
                yield from read(self.folder, dataset)


class NoResults(InputError):
    status = Exit.MISSING


def open_results(
    source: Path | pd.DataFrame | Results,
    study: PlannedStudy | None = None,
    references: Sequence[Path] | None = None,
    read_summary: Callable[[Path], Summary] | None = None,
) -> Results:
    """Opens results, and holds them to a study and to references, which default to the results' own.

    Results that are open already keep the rows that they were opened with. A caller that can do with a
    summary table gives its reader, which is that of reference numbers.
    """
    if isinstance(source, Results):
        stored = source.stored
    else:
        stored = (
            _read(source, read_summary) if isinstance(source, Path) else _of_table(check_problems(source))
        )
    results, found = replace(stored, source=stored), stored.description
    # A study's table that is named alone may be held to anything, as a table from elsewhere may.
    is_alone = stored.path.name == PROBLEMS and (
        found.study != study.description.study if study else references
    )
    is_foreign = bool(found.imported or is_alone)
    if study and not is_foreign and found.study != study.description.study:
        raise InputError(
            f"These are results of the study {found.study}, not {study.description.study}. "
            "Give it with --study."
        )
    if references is None:
        described = study.description if study else found
        folder, readers = None if is_foreign else stored.folder, study.reference if study else None
        chosen, notes = choose_reference(described, folder, readers, packed=bool(stored.pack))
        references = [chosen] if chosen else []
        results = replace(results, caveats=[*(Caveat("reference", note) for note in notes), *stored.caveats])
    results = replace(results, references=references, reference_sizes=read_sizes(references))
    if is_foreign and (study or references or not stored.edition):
        results = _with_ids(results, study)
    results = _held_to(study, results, is_foreign=is_foreign) if study else results
    if not results.summary:
        return results
    sizes = {id: info.size for id, info in results.description.datasets.items()}
    sizes |= {run.dataset: run.problems for run in results.description.runs if run.problems}
    caveats = [*results.caveats, Caveat("unchecked", SUMMARISED)]
    return replace(results, problems=stand_in_rows(results.summary, sizes), caveats=caveats)


def _read(path: Path, read_summary: Callable[[Path], Summary] | None) -> Results:
    whole = path.parent if path.name == PROBLEMS and path.is_file() else path
    if not is_pack(whole):
        try:
            return _read_unpacked(path)
        except InputError:
            if not (read_summary and path.is_file() and (summary := read_summary(path))):
                raise
            if path.name == RUNS and path.with_name(STOPPING).exists():
                raise InputError(f"{path}: was settled, which biases its means. Give its folder.") from None
        return Results(check_problems(pd.DataFrame()), _summarised(summary, path), path, summary=summary)
    pack = read_pack(whole)
    with naming_pack(pack):
        results = replace(_read_unpacked(pack.folder), path=path, pack=pack)
    if not pack.changed:
        return results
    own = {str(in_pack(run_file(Path(), run.key))): run.cell for run in results.description.runs}
    cells = {own[name] for name in pack.changed} if own.keys() >= {*pack.changed} else own.values()
    names = shortened(", ".join(pack.changed), LONGEST_LINE)
    caveat = Caveat("edited", f"{path} was changed after it was packed. These fail their checksums: {names}.")
    unusable = {**results.unusable, **dict.fromkeys(cells, Unusable("edited", REPACKED))}
    return replace(results, unusable=unusable, caveats=[caveat, *results.caveats])


def _read_unpacked(path: Path) -> Results:
    """Reads a folder or a table. A `problems.csv` is read with the description beside it."""
    folder, table = (path, path / PROBLEMS) if path.is_dir() else (path.parent, path)
    if table.name != PROBLEMS or not (folder / FILE_NAME).is_file():
        results = _of_table(read_problems_table(_checked_table(table, path)), str(path))
        return replace(results, path=path, folder=path.absolute() if path.is_dir() else None)
    edition, description = file_digest(folder / FILE_NAME), read_description(folder)
    caveats = [Caveat("unchecked", UNRECORDED)] if description.study and not description.settings else []
    unusable = {
        run.cell: Unusable("incomplete", f"was imported incomplete: {fault}")
        for run in description.runs
        if (fault := run.provenance.get("incomplete"))
    }
    problems = read_problems_table(table) if table.exists() else check_problems(pd.DataFrame())
    description = migrations.upgraded(description, problems, folder)
    if table.exists():
        unusable |= dict.fromkeys(edited_cells(problems, description), Unusable("edited", EDITED))
    return Results(problems, description, path, folder.absolute(), None, edition, unusable, caveats)


def _checked_table(table: Path, path: Path) -> Path:
    if table.suffix in (".eval", ".json", ".jsonl") and table.is_file():
        raise InputError(f"{table}: not a table. If it is another tool's log, `hrbench import` reads it.")
    if path.is_dir() and not table.exists():
        inside = sorted(path.glob(f"*/{PROBLEMS}"), key=lambda each: -each.stat().st_mtime)
        hint = f" The latest results inside it: {some([str(each.parent) for each in inside], 3)}"
        raise NoResults(f"{path}: holds no results. It should have a {PROBLEMS}.{hint * bool(inside)}")
    if table.name == PROBLEMS and table.with_name(STOPPING).exists():
        raise InputError(
            f"{table.parent}: was settled, and has lost its {FILE_NAME}, without which its level is not "
            "known. Run `hrbench settle` again, or ask for another copy."
        )
    return table


def _of_table(problems: pd.DataFrame, name: str = "") -> Results:
    keys = problems[RUN].drop_duplicates().to_numpy().tolist()
    runs = (RunInfo(model, method, dataset, repeat, None, None) for model, method, dataset, repeat in keys)
    return Results(problems, ResultsDescription.without_study(name, runs, {}))


def _summarised(summary: Summary, path: Path) -> ResultsDescription:
    return ResultsDescription.without_study(
        str(path), (RunInfo(*cell, 0, None, None) for cell in summary), {}
    )


def _record_of(description: ResultsDescription, run: RunKey) -> object:
    """All that a description says of one run's answers."""
    infos = [info for info in description.runs if info.key == run]
    return infos, (description.checksums or {}).get("/".join(run[:3]))


def _with_ids(results: Results, study: PlannedStudy | None) -> Results:
    """Gives results from elsewhere the ids of the study or the reference, and the sizes of their datasets."""
    found, sizes = results.description, results.reference_sizes
    others: dict[Kind, Any] = {"dataset": [*sizes, *readers_catalog().ids("dataset")]}
    names = Names(study.description) if study else Names(others=others, references=results.references)
    if results.summary and (study or results.references):
        summary = by_dataset(results.summary, names, study.description.average_over if study else list(sizes))
        results, found = replace(results, summary=summary), _summarised(summary, results.path)
    ids = {kind: names.ids(kind, getattr(found, f"{kind}s")) for kind in KINDS}

    def renamed(cell: Cell) -> dict[str, Any]:
        return {kind: ids[kind].get(name, name) for kind, name in zip(KINDS, cell, strict=True)}

    runs = [replace(run, **renamed(run.cell), problems=None) for run in found.runs]
    datasets = {id: DatasetInfo(id, "", size) for id, size in sizes.items()}
    for name, id in ids["dataset"].items():
        size = dataset_size(study.datasets.get(id) if study else known_dataset(id))
        # A study has counted its problems. A log's count matters only where no manifest has one.
        own = found.datasets[name].size if found.study or not size else None
        datasets[id] = replace(
            found.datasets[name], name=name, size=own or (not study and sizes.get(id)) or size
        )
    description = replace(
        ResultsDescription.without_study(str(results.path), runs, datasets),
        selectors={name: found.selectors[name] for name in ("problems", "claim") if name in found.selectors},
        average_over=tuple(sizes),
        models={id: replace(found.models[name], name=name) for name, id in ids["model"].items()},
        methods={id: replace(found.methods[name], name=name) for name, id in ids["method"].items()},
        stopping=found.stopping,
    )
    columns = {kind: results.problems[kind].map(ids[kind]).fillna(results.problems[kind]) for kind in KINDS}
    unusable: dict[Any, Unusable] = {
        tuple(renamed(cell).values()): each for cell, each in results.unusable.items()
    }
    return replace(
        results, problems=results.problems.assign(**columns), description=description, unusable=unusable
    )


def _held_to(study: PlannedStudy, results: Results, *, is_foreign: bool) -> Results:
    """Keeps the study's selected runs, each on all the problems that the results have of it."""
    found, planned = results.description, study.description
    selectors = {name: value for name, value in planned.selectors.items() if is_foreign or name not in PARTS}
    selectors |= {name: value for name, value in found.selectors.items() if name in PARTS}
    if is_foreign:
        sizes = {id: info.size for id, info in found.datasets.items() if info.size}
        datasets = {id: replace(info, size=sizes.get(id, info.size)) for id, info in planned.datasets.items()}
        description = replace(planned, datasets=datasets, settings=None)
        results = replace(results, caveats=[*results.caveats, *_foreign_caveats(results, planned)])
    else:
        description = replace(
            planned,
            command=found.command,
            overrides=found.overrides,
            settings=found.settings,
            models={**planned.models, **found.models},
            methods={**planned.methods, **found.methods},
            datasets={**planned.datasets, **found.datasets},
        )
        stale, caveats = study.staleness(results)
        results = replace(
            results, unusable={**stale, **results.unusable}, caveats=[*results.caveats, *caveats]
        )
    runs = tuple(_selected_runs(found, planned, is_foreign=is_foreign))
    return replace(
        results, description=replace(description, runs=runs, selectors=selectors, stopping=found.stopping)
    )


def _selected_runs(
    found: ResultsDescription, planned: ResultsDescription, *, is_foreign: bool
) -> Iterator[RunInfo]:
    """The selected runs. Settled and imported results keep their own repeats, not the study's."""
    stored = {run.key: run for run in found.runs}
    if not (is_foreign or found.stopping):
        yield from (stored.get(run.key, run) for run in planned.runs)
        return
    for cell, plan in {run.cell: run for run in planned.runs}.items():
        for run in [run for run in found.runs if run.cell == cell] or [replace(plan, repeat=0)]:
            # The notes say where our set-up departs from the paper's, and others' results did not use ours.
            yield replace(run, basis=plan.basis, problems=plan.problems, notes=()) if is_foreign else run


def _foreign_caveats(results: Results, planned: ResultsDescription) -> Iterator[Caveat]:
    if results.folder and not results.edition:
        yield Caveat("unchecked", UNDESCRIBED)
    cells = list(dict.fromkeys(run.cell for run in results.description.runs))
    if cells and {run.cell for run in planned.runs}.isdisjoint(cells):
        yield Caveat(
            "selection",
            f"No run of this table is among the selected ones of the study {planned.study}. "
            f"It has {some([' '.join(cell) for cell in cells], 3)}. Give those the study's names, "
            "or name numbers for them with --reference and no selector.",
        )
