"""The sandbox under the newer Pythons of this machine, each of which bounds recursion in its own way."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hrbench.base.paths import PACKAGE

PROGRAM = """
import functools, sys, threading
sys.setrecursionlimit(10**6)
cached = functools.cache(lambda n: n and cached(n - 1) + 1)
summed = lambda n: n and sum(summed(k) for k in [n - 1]) + 1
print(cached(50_000))
threading.stack_size(1 << 27)
threading.Thread(target=lambda: print(summed(40_000))).start()
"""
RUN = """
import asyncio, sys
from hrbench.graders.code.sandbox import Limits, sandboxed

async def main():
    async with sandboxed(sys.argv[1], None, Limits()) as sandbox:
        print((await sandbox.run("")).output)

asyncio.run(main())
"""


@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14"])
def test_a_deep_recursion_through_c_works(sandbox, version):
    # pyenv and uv keep their versions side by side.
    beside = Path(sys.base_prefix).parent.glob(f"*/bin/python{version}")
    python = next(beside, None) or shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip(f"Python {version} is not installed")
    printed = subprocess.check_output([python, "-c", RUN, PROGRAM], cwd=PACKAGE.parent, text=True)
    assert printed.split() == ["50000", "40000"]
