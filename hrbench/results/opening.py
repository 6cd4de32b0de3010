"""The one opener of results: a results folder, a pack, an import or a table from anywhere."""

import logging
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
from hrbench.errors import LONGEST_LINE, Exit, InputError, shortened, some
from hrbench.results import migrations
from hrbench.results.caveats import Caveat, Unusable
from hrbench.results.holding import PlannedStudy, held_to, summarised, with_ids
from hrbench.results.names import KINDS, Names
from hrbench.results.pack_file import Pack, from_pack, is_pack
from hrbench.results.problem_sets import ProblemSet, problem_set
from hrbench.results.problems import PROBLEMS, RUN, check_problems, edited_cells, read_problems_table
from hrbench.results.references import choose_reference, read_sizes
from hrbench.results.runs import RUNS
from hrbench.results.stopping import STOPPING
from hrbench.results.study_json import FILE_NAME, ResultsDescription, RunInfo, read_description
from hrbench.results.summary import Summary, stand_in_rows
from hrbench.results.transcripts import (
    TRANSCRIPTS,
    RunKey,
    Transcript,
    in_pack,
    problems_file,
    read_asked,
    read_transcripts,
    run_file,
)
from hrbench.results.writing import read_whole

log = logging.getLogger(__name__)

OUTPUT = Path("results")
EDITED = (
    "has rows in problems.csv that are not what was written. That file or study.json was edited or damaged: "
    "if these results are yours, run the workflow or the import again, which makes them anew"
)
REPACKED = "rests on a file that was changed after it was packed. Ask for another copy"
UNRECORDED = (
    "study.json has no settings or checksums, as version 0.1 wrote it, so an edit to the results "
    "or to the study can go unseen. Running the study again adds them, and generates nothing that is stored."
)
SUMMARISED = (
    "These results are a summary table. Only its accuracies and token counts are checked, with the most "
    "noise that one run can have. A run has all the selected problems, unless a column `problems` says less."
)


@dataclass(frozen=True)
class Results:
    problems: pd.DataFrame
    description: ResultsDescription
    path: Path = Path()
    """The path that the user gave."""
    folder: Path | None = None
    """The absolute path of the results folder, or the folder that a pack is read as."""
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

    def cell_of(self, stored: Sequence[str]) -> Cell:
        """The ids that a run has here, from those under which it is stored."""
        return Cell._make(
            self.names.find(kind, name) or name for kind, name in zip(KINDS, stored, strict=True)
        )

    def cells_that_are(self, kind: str) -> set[Cell]:
        """The runs that are unusable for this kind of reason."""
        return {cell for cell, fault in self.unusable.items() if fault.kind == kind}

    def was_replaced(self, run: RunKey) -> bool:
        """True if the folder has other answers for this run than it had when it was opened."""
        if self.pack or not (self.folder and self.edition):
            return False
        if self.edition == file_digest(self.folder / FILE_NAME):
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
        yield from self._checked(run_file(self.folder, run), read(self.folder, run))

    def asked(self, dataset: str) -> Iterator[Problem]:
        """The problems of a dataset as they were asked, if the results have their text."""
        if self.folder:
            read = read_asked if (self.folder / TRANSCRIPTS).exists() else migrations.old_problems
            yield from self._checked(problems_file(self.folder, dataset), read(self.folder, dataset))

    def _checked(self, file: Path, lines: Iterator[Any]) -> Iterator[Any]:
        if self.pack and self.pack.check(in_pack(file)):
            log.warning("%s was changed after it was packed, and fails its checksum.", in_pack(file))
        with from_pack(self.pack):
            yield from lines

    def with_changes(self) -> "Results":
        """These results, with no verdict resting on a file of their pack that has failed its checksum."""
        if not (self.pack and (changed := self.pack.changed)):
            return self
        own = {
            str(in_pack(run_file(Path(), run.key))): self.cell_of(run.cell)
            for run in self.stored.description.runs
        }
        cells = {own[name] for name in changed} if own.keys() >= {*changed} else own.values()
        names = shortened(", ".join(changed), LONGEST_LINE)
        text = f"{self.pack.path} was changed after it was packed. These fail their checksums: {names}."
        caveats = [Caveat("edited", text), *(each for each in self.caveats if each.kind != "edited")]
        unusable = {**self.unusable, **dict.fromkeys(cells, Unusable("edited", REPACKED))}
        return replace(self, unusable=unusable, caveats=caveats)


class NoResults(InputError):
    status = Exit.MISSING


def latest_results() -> Path:
    """The folder under `results/` that was last run or written. A run with nothing left to do counts too."""
    folders = [table.parent for depth in range(3) for table in OUTPUT.glob("*/" * depth + PROBLEMS)]
    if not folders:
        raise NoResults(
            f"there are no results under {OUTPUT}/. Name a results folder, or make one with `hrbench run`."
        )
    folder = max(folders, key=_last_used)
    log.warning("Taking the latest results, %s", folder)
    return folder


def _last_used(folder: Path) -> int:
    return max(file.stat().st_mtime_ns for name in (PROBLEMS, "work/plan.json") for file in folder.glob(name))


def refuse_other_study(found: ResultsDescription, study: str) -> None:
    if not found.imported and found.study != study:
        raise InputError(f"These are results of the study {found.study}, not {study}. Give it with --study.")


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
    elif isinstance(source, Path):
        stored = _read(source, read_summary)
    else:
        stored = _of_table(check_problems(source))
    results, found = replace(stored, source=stored), stored.description
    # A study's table that is named alone may be held to anything, as a table from elsewhere may.
    is_alone = stored.path.name == PROBLEMS and (
        found.study != study.description.study if study else references
    )
    is_foreign = bool(found.imported or is_alone)
    if study and not is_foreign:
        refuse_other_study(found, study.description.study)
    if references is None:
        described = study.description if study else found
        folder, readers = None if is_foreign else stored.folder, study.reference if study else None
        chosen, notes = choose_reference(described, folder, readers, packed=bool(stored.pack))
        references = [chosen] if chosen else []
        results = replace(results, caveats=[*(Caveat("reference", note) for note in notes), *stored.caveats])
    results = replace(results, references=references, reference_sizes=read_sizes(references))
    if is_foreign and (study or references or not stored.edition):
        results = with_ids(results, study)
    results = held_to(study, results, is_foreign=is_foreign) if study else results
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
            return read_whole(whole, lambda: _read_unpacked(path))
        except InputError:
            if not (read_summary and path.is_file() and (summary := read_summary(path))):
                raise
            if path.name == RUNS and path.with_name(STOPPING).exists():
                raise InputError(f"{path}: was settled, which biases its means. Give its folder.") from None
        return Results(check_problems(pd.DataFrame()), summarised(summary, path), path, summary=summary)
    with from_pack(pack := Pack(whole)):
        results = _read_unpacked(pack.folder)
    return replace(results, path=path, folder=pack.folder, pack=pack).with_changes()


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


def _record_of(description: ResultsDescription, run: RunKey) -> object:
    """All that a description says of one run's answers."""
    infos = [info for info in description.runs if info.key == run]
    return infos, (description.checksums or {}).get("/".join(run[:3]))
