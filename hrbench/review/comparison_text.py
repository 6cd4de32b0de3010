"""Prints a comparison: the settings that differ first, and then a table for each kind of finding."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderableType
from rich.table import Table

from hrbench.claims.quantities import METRICS, show
from hrbench.errors import shortened, some
from hrbench.review.compare import Comparison, Row
from hrbench.review.routers import Coin
from hrbench.verify.display.terminal import literal, open_console
from hrbench.verify.stats.bootstrap import FEWEST_PROBLEMS

LONGEST_VALUE = 120


@dataclass(frozen=True)
class _Table:
    """Where it is too wide, its figures are spread over several tables that each repeat the names."""

    title: str
    names: Sequence[str]
    figures: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table]:
        names, unbounded = range(len(self.names)), options.update_width(10 * options.max_width)
        parts: list[list[int]] = [[]]
        for column in range(len(names), len(names) + len(self.figures)):
            wider = console.measure(self._of([*names, *parts[-1], column]), options=unbounded)
            if parts[-1] and wider.maximum > options.max_width:
                parts.append([])
            parts[-1].append(column)
        yield from (self._of([*names, *part], self.title * (part is parts[0])) for part in parts)

    def _of(self, columns: Sequence[int], title: str = "") -> Table:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, min_width=len(title))
        table.title, table.title_justify = literal(title, "bold"), "left"
        for at in columns:
            justify: JustifyMethod = "left" if at < len(self.names) else "right"
            table.add_column([*self.names, *self.figures][at], justify=justify, overflow="fold")
        for row in self.rows:
            table.add_row(*(literal(row[at]) for at in columns if at < len(row)))
        return table


def print_comparison(comparison: Comparison, console: Console | None = None) -> None:
    console = console or open_console()
    for part in _parts(comparison):
        console.print(part, soft_wrap=not isinstance(part, _Table))


def _parts(comparison: Comparison) -> Iterator[RenderableType]:
    if comparison.settings:
        yield _settings(comparison)
    elif comparison.settings is not None:
        yield literal("No setting differs between the compared runs.\n")
    for model, baseline in dict.fromkeys(
        (row.model, "" if row.baseline == row.method else row.baseline) for row in comparison.rows
    ):
        rows = [
            row
            for row in (*comparison.rows, *comparison.averages)
            if row.model == model and row.baseline == (baseline or row.method)
            if baseline == "" or row.baseline != row.method
        ]
        methods = list(dict.fromkeys(row.method for row in rows))
        against = f"{baseline or 'the same run'}{' in the first results' * comparison.of_two}"
        yield _gaps(
            f"{model}: each method against {against}", sorted(rows, key=lambda r: methods.index(r.method))
        )
    if any(row.pass_at_k or row.baseline_pass_at_k for row in comparison.rows):
        yield _passes(comparison)
    for model in dict.fromkeys(model for model, _ in comparison.oracles):
        yield _routers(comparison, model)
    if comparison.numbers:
        yield _numbers(comparison)
    if claims := [[flip.id, flip.statement, flip.first, flip.second] for flip in comparison.claims]:
        yield _Table("Claims whose verdict flips", ["Id", "Claim", "First", "Second"], [], claims)
    elif comparison.numbers:
        yield literal("No claim's verdict flips.")
    if any(row.gap.low is None for row in comparison.rows):
        yield literal(f"An interval needs at least {FEWEST_PROBLEMS} problems.")
    yield from (literal(warning, "yellow") for warning in comparison.warnings)


def _settings(comparison: Comparison) -> _Table:
    """A change to a study's sampling is one to every method's, and is listed once."""
    owners: dict[tuple[str, ...], list[str]] = defaultdict(list)
    ids = {id for row in comparison.rows for id in (row.model, row.method, row.dataset)}
    for each in comparison.settings or ():
        owner = max((id for id in ids if each.field.startswith(f"{id}.")), key=len, default="")
        values = (
            shortened(json.dumps(v, ensure_ascii=False), LONGEST_VALUE) for v in (each.first, each.second)
        )
        owners[each.field.removeprefix(f"{owner}."), *values].append(owner or "the study")
    rows = [[name, some(of, 3), *values] for (name, *values), of in owners.items()]
    return _Table("Settings that differ", ["Setting", "Of", "First", "Second"], [], rows)


def _gaps(title: str, rows: Sequence[Row]) -> _Table:
    figures = ["Problems", "Accuracy", "Gap", "95% interval", "Won", "Lost", "Tokens", "Token ratio"]
    cells = [
        [
            row.method,
            row.dataset,
            f"{(gap := row.gap).problems:,}",
            f"{gap.accuracy:.1f}",
            f"{gap.accuracy_gap:+z.1f}",
            _interval(gap.low, gap.high),
            f"{gap.won:,}",
            f"{gap.lost:,}",
            show(gap.tokens, "tokens"),
            show(gap.token_ratio, "token_multiple"),
        ]
        for row in rows
    ]
    return _Table(title, ["Method", "Dataset"], figures, cells)


def _passes(comparison: Comparison) -> _Table:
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
    return _Table(
        "Right at least once in k answers", ["Model", "Method", "Dataset"], [f"pass@{k}" for k in ks], rows
    )


def _routers(comparison: Comparison, model: str) -> _Table:
    rows = []
    for (owner, dataset), oracle in comparison.oracles.items():
        own = [row for row in comparison.rows if (row.model, row.dataset) == (model, dataset)]
        routers = {"the oracle": oracle} | {f"the coin of {row.method}": row.coin for row in own if row.coin}
        for name, router in routers.items() if owner == model else ():
            figures = [f"{router.think_share:.0f}%", f"{router.accuracy:.1f}", show(router.tokens, "tokens")]
            rows.append([dataset, name, *figures, *(_against(router) if isinstance(router, Coin) else [])])
    figures = ["Thinks", "Accuracy", "Tokens"]
    if any(row.coin for row in comparison.rows if row.model == model):
        figures += ["Method's gap", "95% interval", "The method is"]
    return _Table(f"{model}: routers between the two modes", ["Dataset", "Router"], figures, rows)


def _against(coin: Coin) -> list[str]:
    verdict = "better" if (coin.low or 0) > 0 else "worse" if (coin.high or 0) < 0 else "not shown better"
    return [f"{coin.accuracy_gap:+z.1f}", _interval(coin.low, coin.high), verdict]


def _numbers(comparison: Comparison) -> RenderableType:
    tally = f"of {len(comparison.numbers):,} compared"
    # A verdict also rests on the noise, and so can change without its number.
    changed = [
        each
        for each in comparison.numbers
        if abs(each.change or 0) > 1e-9 or each.first_verdict != each.second_verdict
    ]
    if not changed:
        return literal(f"No reference number changes, {tally}.")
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
    return _Table(title, ["Model", "Method", "Dataset", "Metric"], figures, rows)


def _interval(low: float | None, high: float | None) -> str:
    return "n/a" if low is None else f"{low:+z.1f} to {high:+z.1f}"
