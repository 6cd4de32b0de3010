"""`hrbench claims`: what the published numbers say of each claim, and what it costs to check."""

import argparse
import json
import math
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hrbench.claims.reading import Claim, chosen
from hrbench.cli.selection import OPTIONS, add_selection_arguments, config_from
from hrbench.errors import Exit, InputError
from hrbench.reference.folder import claims_file
from hrbench.results.references import CLAIMS, locate
from hrbench.settle.prices import Prices, basis_of, figure, in_short
from hrbench.study.plan import Plan, make_plan
from hrbench.study.selection import Selection
from hrbench.study.study import Study
from hrbench.text.blocks import Content, Table, verdict_note
from hrbench.text.terminal import write
from hrbench.verify.audit import chance

PARTS = ("table", "basis", "problems", "limit")
"""Selectors that mean nothing here, since a claim names its runs and `settle` chooses their problems."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_speed_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_claim_arguments(parser)


def add_speed_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--speed",
        type=_speed,
        metavar="[MODEL=]N",
        help="the tokens a second that one of your GPUs generates, by default with the model that has the "
        "most runs; the others are scaled by their size",
    )


def add_claim_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reference", metavar="DIR", help="a folder with a claims.yaml, in place of the study's reference"
    )
    add_selection_arguments(parser, [name for name in OPTIONS if name not in PARTS])
    parser.set_defaults(**dict.fromkeys(PARTS))


def selection_from(arguments: argparse.Namespace) -> Selection:
    selection = Selection.from_config(config_from(arguments))
    if not arguments.reference:
        return selection
    folder = claims_file(locate(arguments.reference)).parent
    if folder.resolve() == Study(selection).reference_folder:
        return selection
    return replace(selection, set=(*selection.set, f"reference={json.dumps(str(folder.resolve()))}"))


def run(arguments: argparse.Namespace) -> Exit:
    selection = selection_from(arguments)
    plan = make_plan(selection)
    prices = claim_prices(plan, arguments.speed)
    if not prices.claims:
        raise InputError(f"{plan.study.reference_folder}: has no claims. Write them in a {CLAIMS} there.")
    claims = [_priced(claim, prices) for claim in chosen(prices.claims, selection.claim)]
    claims.sort(key=lambda each: (each["tokens"] is None, each["tokens"]))
    basis = [
        "Tokens are what is left to pay of `hrbench run --claim ID`, with its repeats and its training.",
        *basis_of(prices.estimator.loads(plan.runs)),
        chance.BASIS,
    ]
    if arguments.json:
        print(json.dumps({"claims": claims, "basis": basis}, indent=2))
        return Exit.OK
    if ids := [each["id"] for each in claims if not (each["undecidable"] or each["lacks"])]:
        words = replace(Selection.from_config(config_from(arguments)), claim=(ids[0],)).arguments()
        words += [f"--reference={arguments.reference}"] * bool(arguments.reference)
        basis.append(f"To check one: {shlex.join(['hrbench', 'settle', *words, '--budget=3x'])}")
    names, figures = ["Id", "Claim", "Published\nnumbers"], ["Runs", "Tokens", "GPU\nhours", "Chance"]
    write(Table("", list(map(_row, claims)), names, figures), *basis)
    return Exit.OK


def claim_prices(plan: Plan, speed: tuple[str, float] | None = None) -> Prices:
    if not plan.study.reference_folder:
        raise InputError(
            f"the study {plan.study.id} has no reference, and so no claims. Give --reference a folder that "
            "holds a claims.yaml."
        )
    return Prices(plan, speed)


def _priced(claim: Claim, prices: Prices) -> dict[str, Any]:
    """A claim, what the published numbers say of it, its price, and the chance that a pass decides it."""
    finding, price = prices.audit.finding(claim), prices.of(claim)
    return {
        "id": claim.id,
        "statement": claim.statement,
        "published": finding and finding.status,
        "runs": len(price.runs),
        "tokens": price.tokens,
        "gpu_hours": price.gpu_hours,
        "chance": None if price.lacking else prices.chance(claim),
        "where": claim.where,
        "undecidable": claim.undecidable,
        "evidence": list(finding.evidence) if finding else [],
        "needs": [cell._asdict() for cell in price.runs],
        "lacks": [cell._asdict() for cell in price.lacking],
        **{
            name: getattr(price, name)
            for name in ("money", "pass_tokens", "trainings", "training_tokens", "api_keys", "basis")
        },
    }


def _row(claim: Mapping[str, Any]) -> list[Content]:
    notes = [f"Results cannot decide it. {claim['undecidable']}"] if claim["undecidable"] else []
    if lacks := claim["lacks"]:
        notes.append(
            f"The selection lacks {len(lacks):,} of its runs, such as {' '.join(lacks[0].values())}."
        )
    if needs := [*(["training"] if claim["trainings"] else []), *claim["api_keys"]]:
        notes.append(f"Needs {', '.join(needs)}.")
    return [
        claim["id"],
        [claim["statement"], *notes],
        verdict_note(claim["published"] or "unknown"),
        f"{claim['runs']:,}",
        in_short(claim["tokens"]),
        figure(claim["gpu_hours"]),
        "unknown" if claim["chance"] is None else f"{claim['chance']:.0%}",
    ]


def _speed(text: str) -> tuple[str, float]:
    model, _, number = text.rpartition("=")
    with suppress(ValueError):
        if 0 < float(number) < math.inf:
            return model, float(number)
    raise argparse.ArgumentTypeError(f"'{text}' is not a number of tokens a second above 0")
