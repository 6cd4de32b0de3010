"""`hrbench verify`: holds results against reference numbers and claims."""

import argparse
import json
from pathlib import Path

from hrbench.cli.selection import add_selection_arguments, config_from
from hrbench.errors import Exit, InputError
from hrbench.stats.significance import SCOPES
from hrbench.verifying import verify_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--results",
        action="append",
        type=Path,
        metavar="PATH",
        help="a per-problem or summary table, a results folder or a pack, in place of the study's results",
    )
    parser.add_argument(
        "--reference",
        action="append",
        metavar="PATH",
        help="a table, a claims file or a reference folder, in place of the study's; may be repeated",
    )
    parser.add_argument(
        "--scope",
        choices=SCOPES,
        help="whether claims are about problems like these (population, the default) or about these very "
        "problems (benchmark); a folder that `settle` made has its own default",
    )
    parser.add_argument(
        "--regrade",
        action="store_true",
        help="first grade every reply again, recount its tokens, and list the rows that disagree",
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="also fail on an inconclusive verdict, and on any row that --regrade cannot confirm",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print Markdown, to paste into a review")
    add_selection_arguments(parser)


def run(arguments: argparse.Namespace) -> Exit:
    source, *others = arguments.results or [None]
    if others:
        raise InputError(
            "--results: is given more than once. Verify each by itself, or join the tables in one file."
        )
    options = {name: getattr(arguments, name) for name in ("scope", "regrade", "strict")}
    verdicts = verify_results(source, config_from(arguments), arguments.reference or (), **options)
    if arguments.json:
        print(json.dumps(verdicts.to_json(), indent=2))
    elif arguments.markdown:
        print(verdicts.to_markdown(), end="")
    else:
        verdicts.print()
    return verdicts.status
