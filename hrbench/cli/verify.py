"""`hrbench verify`: holds results against reference numbers and claims."""

import argparse
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hrbench.cli.selection import add_selection_arguments, config_from, plan_from
from hrbench.errors import Exit
from hrbench.results import opening
from hrbench.results.problems import PROBLEMS, read_problems_table
from hrbench.results.study_json import FILE_NAME, Damaged, read_description
from hrbench.review.regrading import Regrading
from hrbench.verify.display.export import to_json, to_markdown
from hrbench.verify.display.sentences import text_of
from hrbench.verify.display.terminal import print_verdicts
from hrbench.verify.reference.folder import locate, read_sizes
from hrbench.verify.stats.significance import SCOPES
from hrbench.verify.verification import verify
from hrbench.workflow.study_results import folder_results, own_results, table_results

NAMED_ALONE = "was named alone, so it is taken as it is. Name its folder to have it checked for edits."
UNDESCRIBED = (
    f"These results have no {FILE_NAME}, so they are taken as they are. It cannot be checked whether they "
    "are stale, or were made with this study's settings at all."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--results",
        type=Path,
        metavar="PATH",
        help="a per-problem table, a results folder or a pack, in place of the study's own results",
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
    references = [locate(name) for name in arguments.reference] if arguments.reference else None
    results, strict = _open(arguments, references), arguments.strict
    regrading = _regrade(results, arguments) if arguments.regrade else None
    verification = verify(
        regrading.applied_to(results) if regrading else results, references, arguments.scope
    )
    if arguments.json:
        document = to_json(verification, strict=strict)
        print(json.dumps(regrading.added_to(document, strict=strict) if regrading else document, indent=2))
    elif arguments.markdown:
        print(
            to_markdown(verification, strict=strict) + (regrading.to_markdown() if regrading else ""), end=""
        )
    else:
        print_verdicts(text_of(verification, strict=strict))
        if regrading:
            regrading.print()
    status = verification.status(strict=strict)
    return regrading.status(status, strict=strict) if regrading else status


def _regrade(results: opening.Results, arguments: argparse.Namespace) -> Regrading:
    from hrbench.review.regrade import regrade
    from hrbench.workflow.execute import all_cores

    by_study = arguments.results is None or config_from(arguments)
    return regrade(results, plan_from(arguments).study.datasets if by_study else None, all_cores())


def _open(arguments: argparse.Namespace, references: Sequence[Path] | None) -> opening.Results:
    if arguments.results is None:
        return own_results(plan_from(arguments))
    return opening.open_results(arguments.results, lambda path: _read(path, arguments, references))


def _read(path: Path, arguments: argparse.Namespace, references: Sequence[Path] | None) -> opening.Results:
    selecting = bool(config_from(arguments))
    if (path / FILE_NAME).is_file() and not read_description(path).imported:
        if selecting:
            return folder_results(plan_from(arguments), path, binding=bool(arguments.study))
        return opening.open_folder(path)
    table = opening.table_in(path)
    if references and not selecting:
        results = opening.lone_results(
            read_problems_table(table), read_sizes(references), str(table), references
        )
    else:
        results = table_results(plan_from(arguments), table)
    if table.name == PROBLEMS and (table.parent / FILE_NAME).is_file():
        with suppress(Damaged):
            if (described := read_description(table.parent)).imported:
                return replace(opening.as_imported(results, described), folder=table.parent)
        return replace(results, warnings=[f"{table} {NAMED_ALONE}", *results.warnings])
    if path.is_dir() and results.description.study:
        return replace(results, warnings=[UNDESCRIBED, *results.warnings])
    return results
