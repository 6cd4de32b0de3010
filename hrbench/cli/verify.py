"""`hrbench verify`: holds results against reference numbers and claims."""

import argparse
import json
import logging
import shlex
from collections.abc import Sequence
from pathlib import Path

from hrbench.cli.selection import add_selection_arguments, config_from, plan_from
from hrbench.errors import Exit, InputError
from hrbench.results import opening
from hrbench.results.problems import read_problems_table
from hrbench.results.study_json import FILE_NAME, check_format
from hrbench.stages.tables.describe_plan import describe
from hrbench.study.selection import Selection
from hrbench.verify.display.export import to_json, to_markdown
from hrbench.verify.display.sentences import text_of
from hrbench.verify.display.terminal import print_verdicts
from hrbench.verify.reference.folder import locate, read_sizes
from hrbench.verify.verification import verify

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--results",
        type=Path,
        metavar="PATH",
        help="a per-problem table or a results folder, in place of the study's own results",
    )
    parser.add_argument(
        "--reference",
        action="append",
        metavar="PATH",
        help="a table, a claims file or a reference folder, in place of the study's; may be repeated",
    )
    parser.add_argument("--strict", action="store_true", help="also fail on an inconclusive verdict")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print Markdown, to paste into a review")
    add_selection_arguments(parser)


def run(arguments: argparse.Namespace) -> Exit:
    references = [locate(name) for name in arguments.reference] if arguments.reference else None
    verification = verify(_open(arguments, references), references)
    if arguments.json:
        print(json.dumps(to_json(verification, strict=arguments.strict), indent=2))
    elif arguments.markdown:
        print(to_markdown(verification, strict=arguments.strict), end="")
    else:
        print_verdicts(text_of(verification, strict=arguments.strict))
    return verification.status(strict=arguments.strict)


def _open(arguments: argparse.Namespace, references: Sequence[Path] | None) -> opening.Results:
    path: Path | None = arguments.results
    selecting = bool(config_from(arguments))
    if path is None:
        return _study_results(arguments)
    if (path / FILE_NAME).is_file():
        found = opening.open_folder(path)
        return opening.narrowed(found, describe(plan_from(arguments))) if selecting else found
    table = path / opening.PROBLEMS if path.is_dir() else path
    if path.is_dir() and not table.exists():
        raise NoResults(f"{path}: holds no results. It should have a {opening.PROBLEMS}.")
    if table.name == opening.PROBLEMS:
        check_format(table.parent)
    if references and not selecting:
        return opening.lone_results(
            read_problems_table(table), read_sizes(references), str(table), references
        )
    return opening.open_table(table, describe(plan_from(arguments)))


def _study_results(arguments: argparse.Namespace) -> opening.Results:
    plan = plan_from(arguments)
    if (plan.folder / FILE_NAME).exists():
        return opening.narrowed(opening.open_folder(plan.folder), describe(plan))
    selection = plan.selection
    # Without the selectors, but with the overrides, since those make other results.
    whole = Selection(selection.study, set=selection.set, output=selection.output).folder(plan.study.id)
    if (whole / FILE_NAME).exists():
        log.info("This selection was not run by itself, so it is verified from %s.", whole)
        return opening.narrowed(opening.open_folder(whole), describe(plan))
    command = shlex.join(["hrbench", "run", *selection.arguments()])
    log.warning("%s holds no results. Make them with: %s", plan.folder, command)
    return opening.nothing_yet(describe(plan))


class NoResults(InputError):
    status = Exit.MISSING
