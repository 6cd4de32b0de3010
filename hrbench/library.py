"""`hrbench.run` and `hrbench.load`: the workflow and its results, from a script or a notebook."""

import asyncio
import inspect
import logging
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from hrbench.base.concurrency import interrupt
from hrbench.errors import InputError, from_system, nearest
from hrbench.explore.compare import compare
from hrbench.explore.comparison_text import comparison_blocks
from hrbench.explore.filters import ids_of
from hrbench.explore.show import show
from hrbench.jobs.fingerprints import check_package_unchanged
from hrbench.manifests.method_names import MethodName, split_names
from hrbench.reference.summary_table import read_summary
from hrbench.results.opening import latest_results, open_results
from hrbench.results.runs import summarise
from hrbench.results.summary import summary_runs
from hrbench.settle.long_shots import warn_of_long_shots
from hrbench.stats.significance import SCOPES, Scope
from hrbench.study.plan import make_plan
from hrbench.study.selection import Selection, listed
from hrbench.text.controls import printable_output
from hrbench.text.terminal import write
from hrbench.verifying import verify_results
from hrbench.workflow.execute import execute, read_cores
from hrbench.workflow.failed_runs import failed_runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

T = TypeVar("T")
PathLike = str | os.PathLike[str]


class Document(dict[str, Any]):
    """What the command of the same name prints with `--json`."""

    def _ipython_display_(self) -> None:
        """Keeps a notebook from echoing a result that has already been printed in words."""


class Results:
    """Finished results. A method prints as its command does, unless `quiet`, and returns its JSON."""

    @printable_output()
    def __init__(self, path: Path) -> None:
        self.folder = path
        self._results = open_results(path, read_summary=read_summary)

    def __repr__(self) -> str:
        return f"<Results: {len(self.runs):,} runs in {self.folder}>"

    @cached_property
    def problems(self) -> pd.DataFrame:
        """One row for each answer, as in `problems.csv`."""
        self._warn_of_edits()
        return self._results.with_rows().problems.copy()

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each run, as in `runs.csv`."""
        self._warn_of_edits()
        if self._results.summary:
            return summary_runs(self._results.summary)
        return summarise(self._results.problems, self._results.description).infer_objects()

    @printable_output()
    def verify(
        self,
        *,
        reference: PathLike | Iterable[PathLike] | None = None,
        scope: Scope | None = None,
        regrade: bool = False,
        strict: bool = False,
        quiet: bool = False,
        **selection: Any,
    ) -> Document:
        """Holds the results against their reference. `selection` is a `study` and its selectors."""
        if scope not in (None, *SCOPES):
            raise InputError(f"scope: '{scope}' is not a scope. {nearest(str(scope), SCOPES)}")
        references = list(map(str, listed(reference)))
        verdicts = _outside_event_loop(
            lambda: verify_results(
                self._results, selection, references, scope=scope, regrade=regrade, strict=strict
            )
        )
        if not quiet:
            verdicts.print()
        return Document(verdicts.to_json())

    @printable_output()
    def compare(
        self, second: "Results | PathLike | None" = None, *, quiet: bool = False, **options: Any
    ) -> Document:
        """Sets methods against a baseline, or `second` against these. Its options are the command's."""
        if not isinstance(second, Results | None):
            second = load(second)
        if callable(baseline := options.get("baseline")):
            options["baseline"] = baseline.__name__
        comparison = compare(
            self._results.with_rows(), second._results.with_rows() if second else None, **options
        )
        if not quiet:
            write(*comparison_blocks(comparison))
        return Document(comparison.to_json())

    @printable_output()
    def show(self, *, quiet: bool = False, **options: Any) -> Document:
        """Prints transcripts. It takes `wrong`, `cut_off`, `decision`, `confidential` and selectors."""
        answers = list(show(self._results.with_rows(), **options))
        for answer in [] if quiet else answers:
            print(answer, end="\n\n")
        return Document(answers=[answer.to_json() for answer in answers])

    def plot(self, model: str | None = None, dataset: str | None = None, cost: str | None = None) -> "Figure":
        """Plots accuracy against `tokens`, `cost` or `seconds`, and returns Matplotlib's figure.

        By default it is the first model on the mean of its datasets, in money if that is known.
        """
        from hrbench.report.tradeoffs import tradeoff_figure

        self._warn_of_edits()
        results = self._results.with_rows()
        model = model and ids_of(results, "model", model, "model")[0]
        return tradeoff_figure(
            results, model, dataset and ids_of(results, "dataset", dataset, "dataset")[0], cost
        )

    @printable_output()
    def _warn_of_edits(self) -> None:
        if self._results.cells_that_are("edited"):
            log.warning("%s was edited or damaged. Its verify() says which runs.", self.folder)


def load(path: PathLike | None = None) -> Results:
    """Opens a results folder, a pack or a table. The default is the latest folder under `results/`."""
    return Results(latest_results() if path is None else Path(path).expanduser())


@printable_output()
def run(
    study: PathLike = "paper",
    *,
    methods: Any = None,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    cores: int | str | None = None,
    **settings: Any,
) -> Results:
    """Does what `hrbench run` does, and takes its flags by name. A run that fails raises an error.

    `methods` may hold strategy functions, and `sweep` gives the values of their parameters.
    """
    check_package_unchanged()
    given = listed(methods)
    functions = _functions(filter(callable, given))
    texts = [text for item in given for text in split_names(item.__name__ if callable(item) else str(item))]
    names = [name for text in texts for name in MethodName.parse(text)]
    if sweep is not None and not isinstance(sweep, Mapping):
        raise InputError("sweep: name each parameter, as in sweep={'name': [1, 2]}.")
    if sweep:
        names = _swept(names, functions, sweep)
    config = settings | {"study": study, "methods": None if methods is None else list(map(str, names))}
    config = {name: value for name, value in config.items() if value is not None}
    try:
        count = read_cores("all" if cores is None else str(cores))
    except ValueError as error:
        raise InputError(f"cores: {error}.") from None
    try:
        plan = make_plan(replace(Selection.from_config(config), functions=functions))
        _outside_event_loop(lambda: warn_of_long_shots(plan))
        _outside_event_loop(lambda: execute(plan, cores=count))
    except OSError as error:
        raise from_system(error) from error
    if failure := failed_runs(plan.folder):
        failure.add_note(f"hrbench.load({str(plan.folder)!r}) gives the other runs.")
        raise failure
    return load(plan.folder)


def _functions(given: Iterable[Any]) -> dict[str, Any]:
    functions: dict[str, Any] = {}
    for function in given:
        if not (inspect.iscoroutinefunction(function) and hasattr(function, "__name__")):
            raise InputError(
                f"methods: {function!r} is not a function defined with `async def`. "
                "To set a strategy's parameters, use sweep={'name': [value]}."
            )
        if functions.setdefault(function.__name__, function) is not function:
            raise InputError(f"methods: two functions are called {function.__name__}. Rename one.")
    return functions


def _swept(
    names: list[MethodName], functions: Mapping[str, Any], sweep: Mapping[str, Iterable[Any]]
) -> list[MethodName]:
    """Applies a sweep to the user's own functions, or to all the methods if there are none."""
    for parameter, values in sweep.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"sweep: {parameter}: {values!r} is not a list of values.")
    # A series gives Python's numbers for numpy's.
    lists = {name: [pd.Series([value]).tolist()[0] for value in values] for name, values in sweep.items()}
    for parameter, values in lists.items():
        if not all(isinstance(value, str | int | float | None) for value in values):
            raise InputError(f"sweep: {parameter}: A value is a number, a string, True, False or None.")
    if not (names and all(lists.values())):
        raise InputError("sweep: needs `methods`, and at least one value of each parameter.")
    own = [name for name in names if name.place or name.base in functions] or names
    return [value for name in names for value in (name.swept(lists) if name in own else [name])]


def _outside_event_loop(work: Callable[[], T]) -> T:
    """Runs work in a new thread if this one has a running event loop, as a notebook's does."""
    is_running = False
    with suppress(RuntimeError):
        is_running = asyncio.get_running_loop().is_running()
    if not is_running:
        return work()
    with ThreadPoolExecutor(1) as pool:
        thread, outcome = pool.submit(threading.current_thread).result(), pool.submit(work)
        pool.shutdown(wait=False)
        try:
            return outcome.result()
        except KeyboardInterrupt:
            interrupt(thread)
            raise
