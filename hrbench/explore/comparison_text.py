"""A comparison as blocks: the settings that differ first, and then a table for each kind of finding."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isclose

from hrbench.claims.quantities import METRICS, SECONDS_NOTE, show
from hrbench.errors import shortened, some
from hrbench.explore.compare import RATIOS, ComparedRun, RunComparison
from hrbench.explore.pairs import AMOUNTS
from hrbench.explore.routers import Coin, Router
from hrbench.stats.intervals import FEWEST_PROBLEMS
from hrbench.text.blocks import Block, Note, Table, notes

LONGEST_VALUE = 120


def comparison_blocks(comparison: RunComparison) -> Iterator[Block]:
    if comparison.settings:
        yield _settings(comparison)
    elif comparison.settings is not None:
        yield "No setting differs between the compared runs.\n"
    tables: dict[tuple[str, str], list[ComparedRun]] = defaultdict(list)
    every = [*comparison.rows, *comparison.averages, *comparison.groups]
    methods = list(dict.fromkeys(row.method for row in every))
    for row in every:
        tables[row.model, "the same run" if row.baseline == row.method else row.baseline].append(row)
    for (model, baseline), own in tables.items():
        against = f"against {baseline}{' in the first results' * comparison.of_two}"
        rows = sorted((row for row in own if row.group is None), key=lambda row: methods.index(row.method))
        yield _gaps(f"{model}: each method {against}", rows)
        yield from _bill(f"{model}: the whole bill for an answer, {against}", rows)
        if groups := [row for row in own if row.group is not None]:
            yield _gaps(f"{model}: by {comparison.by}, {against}", groups, comparison.by)
    if any(row.figures["seconds"] is not None for row in every):
        yield SECONDS_NOTE
    if any(row.pass_at_k or row.baseline_pass_at_k for row in comparison.rows):
        yield _passes(comparison)
    yield from _routers(comparison)
    if comparison.numbers:
        yield _numbers(comparison)
    if claims := [[flip.id, flip.statement, flip.first, flip.second] for flip in comparison.claims]:
        yield Table("Claims whose verdict flips", claims, ["Id"], remarks=["Claim", "First", "Second"])
    elif comparison.numbers:
        yield "No claim's verdict flips."
    if any(row.figures["low"] is None for row in every):
        yield f"An interval needs at least {FEWEST_PROBLEMS} problems."
    yield from notes("warning", comparison.warnings)
    for each in comparison.recommended:
        yield from ("", Note(each.sentence, "outcome"))


def _settings(comparison: RunComparison) -> Table:
    """The table of differing settings. One that differs alike for many methods is listed once."""
    owners: dict[tuple[str, ...], list[str]] = defaultdict(list)
    ids = {id for row in comparison.rows for id in (row.model, row.method, row.dataset)}
    for each in comparison.settings or ():
        owner = max((id for id in ids if each.field.startswith(f"{id}.")), key=len, default="")
        values = (
            shortened(json.dumps(v, ensure_ascii=False), LONGEST_VALUE) for v in (each.first, each.second)
        )
        owners[each.field.removeprefix(f"{owner}."), *values].append(owner or "the study")
    rows = [[name, some(of, 3), *values] for (name, *values), of in owners.items()]
    return Table("Settings that differ", rows, ["Setting", "Of", "First", "Second"])


def _gaps(title: str, rows: Sequence[ComparedRun], by: str | None = None) -> Table:
    figures = ["Problems", "Accuracy", "Gap", "95% interval", "Won", "Lost", *_headings("tokens")]
    cells = [
        [
            row.method,
            row.dataset,
            *([row.group or "(empty)"] if by else []),
            f"{row.problems:,}",
            f"{row.figures['accuracy']:.1f}",
            f"{row.figures['accuracy_gap']:+z.1f}",
            _interval(row.figures["low"], row.figures["high"]),
            f"{row.won:,}",
            f"{row.lost:,}",
            *_amount(row, "tokens"),
        ]
        for row in rows
    ]
    return Table(title, cells, ["Method", "Dataset", *([by.capitalize()] if by else [])], figures)


def _bill(title: str, rows: Sequence[ComparedRun]) -> Iterator[Table]:
    """The table of the amounts other than tokens, if any is known."""
    if known := [name for name in AMOUNTS[1:] if any(row.figures[name] is not None for row in rows)]:
        cells = [
            [row.method, row.dataset, *(cell for name in known for cell in _amount(row, name))]
            for row in rows
        ]
        yield Table(title, cells, ["Method", "Dataset"], [text for name in known for text in _headings(name)])


def _headings(name: str) -> list[str]:
    ratio = [f"{RATIOS[name].capitalize()} ratio", "Its interval"] if name in RATIOS else []
    return [name.replace("_", " ").capitalize(), *ratio]


def _amount(row: ComparedRun, name: str) -> list[str]:
    cells = [show(row.figures[name], name)]
    if word := RATIOS.get(name):
        ratio, low, high = (row.figures[f"{word}_ratio{end}"] for end in ("", "_low", "_high"))
        cells += [show(ratio, f"{word}_multiple"), _interval(low, high, ".2f")]
    return cells


def _passes(comparison: RunComparison) -> Table:
    runs = {
        (row.model, method + side * comparison.of_two, row.dataset): passes
        for row in comparison.rows
        for method, side, passes in (
            (row.baseline, " (first)", row.baseline_pass_at_k),
            (row.method, " (second)", row.pass_at_k),
        )
        if passes
    }
    ks = sorted({k for passes in runs.values() for k in passes if k.bit_count() == 1 or k == len(passes)})
    rows = [[*run, *(f"{passes[k]:.1f}" if k in passes else "" for k in ks)] for run, passes in runs.items()]
    return Table(
        "Right at least once in k answers", rows, ["Model", "Method", "Dataset"], [f"pass@{k}" for k in ks]
    )


def _routers(comparison: RunComparison) -> Iterator[Table]:
    tables: dict[str, list[list[str]]] = defaultdict(list)
    for (model, dataset), oracle in comparison.oracles.items():
        routers = {"the oracle": oracle}
        for row in (row for row in comparison.rows if (row.model, row.dataset) == (model, dataset)):
            if row.oracle and not isclose(row.oracle.accuracy, oracle.accuracy):
                routers[f"the oracle of {row.method}"] = row.oracle
            if row.coin:
                routers[f"the coin of {row.method}"] = row.coin
        tables[model] += [[dataset, name, *_scores(router)] for name, router in routers.items()]
    for model, rows in tables.items():
        figures = ["Thinks", "Accuracy", "Tokens"]
        if any(row.coin for row in comparison.rows if row.model == model):
            figures += ["Method's gap", "95% interval", "The method is"]
        yield Table(f"{model}: routers between the two modes", rows, ["Dataset", "Router"], figures)


def _scores(router: Router) -> list[str]:
    cells = [f"{router.think_share:.0f}%", f"{router.accuracy:.1f}", show(router.tokens, "tokens")]
    if isinstance(router, Coin):
        cells += [f"{router.accuracy_gap:+z.1f}", _interval(router.low, router.high), router.verdict]
    return cells


def _numbers(comparison: RunComparison) -> Block:
    tally = f"of {len(comparison.numbers):,} compared"
    # A verdict also rests on the noise, and so can change without its number.
    changed = [
        each
        for each in comparison.numbers
        if abs(each.change or 0) > 1e-9 or each.first_verdict != each.second_verdict
    ]
    if not changed:
        return f"No reference number changes, {tally}."
    rows = [
        [
            each.model,
            each.method,
            each.dataset,
            METRICS[each.metric].label,
            each.published,
            show(each.first, each.metric),
            show(each.second, each.metric),
            "+" * ((each.change or 0) > 0) + show(each.change, each.metric),
            " to ".join(dict.fromkeys([each.first_verdict, each.second_verdict])),
        ]
        for each in changed
    ]
    title = f"Reference numbers that change: {len(changed):,} {tally}"
    figures = ["Published", "First", "Second", "Change", "Verdict"]
    return Table(title, rows, ["Model", "Method", "Dataset", "Metric"], figures, subject="Number")


def _interval(low: float | None, high: float | None, form: str = "+z.1f") -> str:
    return "n/a" if low is None else f"{low:{form}} to {high:{form}}"
