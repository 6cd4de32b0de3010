"""`hrbench audit`: checks the published numbers against each other."""

import argparse
import dataclasses
import json
from collections import Counter

from hrbench.errors import Exit, InputError
from hrbench.reference.folder import claim_named, read_reference
from hrbench.results.names import Names
from hrbench.results.references import locate, read_sizes
from hrbench.text.blocks import Content, Table, verdict_note
from hrbench.text.terminal import write
from hrbench.verify.audit.checks import Audit, Finding

SHOWN = 3
WORST_FIRST = ("conflict", "contradicted", "unresolvable", "supported", "consistent")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reference",
        action="append",
        metavar="PATH",
        help="a reference folder, its name, or one table; may be repeated (default: paper)",
    )
    parser.add_argument(
        "--size",
        action="append",
        default=[],
        metavar="DATASET=N",
        help="suppose that a dataset has N problems; may be repeated",
    )
    parser.add_argument(
        "--claim", action="append", default=[], metavar="IDS", help="only these claims, separated by commas"
    )
    parser.add_argument("--all", action="store_true", help="also list the arithmetic that is consistent")
    parser.add_argument("--strict", action="store_true", help="exit 1 on a conflict or a contradicted claim")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> Exit:
    paths = [locate(name) for name in arguments.reference or ["paper"]]
    sizes = dict(read_sizes(paths))
    names = Names(others={"dataset": sizes}, references=paths)
    sizes |= dict(_size(text, names) for text in arguments.size)
    reference = read_reference(paths, names)
    if not reference.numbers:
        raise InputError(f"{', '.join(map(str, paths))}: has no reference numbers to audit.")
    warnings = list(dict.fromkeys(f"{n.origin}: {n.unknown}" for n in reference.numbers if n.unknown))
    named = [claim_named(id.strip(), reference.claims).id for ids in arguments.claim for id in ids.split(",")]
    found = [each for each in Audit(reference, sizes, names).findings() if not named or each.subject in named]
    found.sort(key=lambda each: WORST_FIRST.index(each.status))
    findings = [each for each in found if each.status != "consistent"]
    passed = [each for each in found if each.status == "consistent"]
    spoken = {each.subject for each in findings}
    silent = [id for id in named or [claim.id for claim in reference.claims] if id not in spoken]
    if arguments.json:
        document = {
            "findings": [dataclasses.asdict(each) for each in findings],
            "consistent": [dataclasses.asdict(each) for each in passed],
            "claims_left_open": silent,
            "sizes": sizes,
            "warnings": warnings,
        }
        print(json.dumps(document, indent=2))
    else:
        tally = ", ".join(
            f"{count} {status}" for status, count in Counter(f.status for f in findings).items()
        )
        lines = [*warnings, f"Findings: {tally or 'none'}."]
        if passed:
            lines.append(
                f"{len(passed)} checks of arithmetic pass{'' if arguments.all else ' (--all lists them)'}."
            )
        lines += [f"The numbers neither support nor contradict {', '.join(silent)}."] if silent else []
        if rows := list(map(_row, found if arguments.all else findings)):
            write(Table("", rows, ["Finding", "About", "Why"]))
        write(*lines)
    faulty = any(each.status in ("conflict", "contradicted") for each in findings)
    return Exit.FAILED if arguments.strict and faulty else Exit.OK


def _size(text: str, names: Names) -> tuple[str, int]:
    name, _, count = text.partition("=")
    if not count.isdecimal() or int(count) == 0:
        raise InputError(
            f"--size: '{text}' is not valid. Give a dataset and its problems, as in livecode=50."
        )
    if (dataset := names.find("dataset", name)) is None:
        raise InputError(f"--size: {names.unknown('dataset', name)}")
    return dataset, int(count)


def _row(finding: Finding) -> list[Content]:
    more = [f"and {len(finding.evidence) - SHOWN} more"] if len(finding.evidence) > SHOWN else []
    return [
        verdict_note(finding.status),
        finding.subject,
        [finding.message, *finding.evidence[:SHOWN], *more],
    ]
