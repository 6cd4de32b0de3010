"""Prints a results folder's runs and verdicts, and fails the workflow if they or a run failed."""

import argparse
from pathlib import Path

from rich import box
from rich.table import Column, Table

from hrbench.sheets import read_sheet
from hrbench.verify.terminal import conclude, literal, open_console


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)


def run(arguments: argparse.Namespace) -> int:
    _print_runs(arguments.folder / "runs.csv")
    return conclude(arguments.folder)


def _print_runs(path: Path) -> None:
    runs = read_sheet(path, ["model", "method", "dataset"]).astype({"accuracy": float, "tokens": float})
    for model, own in runs.groupby("model", sort=False):
        means = own.groupby(["method", "dataset"], sort=False)[["accuracy", "tokens"]].mean()
        cells = {key: f"{row.accuracy:.1f}% at {row.tokens:,.0f}" for key, row in means.iterrows()}
        datasets = own["dataset"].unique()
        columns = (Column(literal(name), justify="right") for name in datasets)
        title = literal(f"{model}: accuracy at mean tokens", "bold")
        table = Table("Method", *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
        for method in own["method"].unique():
            table.add_row(literal(method), *(cells.get((method, name), "") for name in datasets))
        open_console().print(table)
