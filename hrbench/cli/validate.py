"""Checks manifests against their schemas and each other."""

import argparse
from pathlib import Path

from hrbench.base.paths import MANIFESTS
from hrbench.doctor.validation import validate
from hrbench.errors import Exit, InputError
from hrbench.manifests.catalog import manifest_files
from hrbench.text.blocks import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="manifests or folders (default: the built-in ones and ./manifests)",
    )


def run(arguments: argparse.Namespace) -> int:
    paths = arguments.paths or [
        path for path in dict.fromkeys([MANIFESTS, Path("manifests").resolve()]) if path.is_dir()
    ]
    files = [file for path in paths for file in (manifest_files(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"no manifest in {', '.join(map(str, paths))}.")
    faults: dict[str, None] = {}
    for file in files:
        try:
            validate(file)
        except InputError as error:
            faults[str(error)] = None
    if faults:
        raise InputError("\n".join(faults))
    print(counted(len(files), "valid manifest"))
    return Exit.OK
