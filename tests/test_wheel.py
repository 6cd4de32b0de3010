"""The wheel, installed where the checkout cannot be imported, and run in an empty folder."""

import json
import site
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from hrbench.graders.code.sandbox import sandbox_problem

ROOT = Path(__file__).resolve().parents[1]


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_wheel(home):
    """Into a new environment that borrows this one's dependencies. Gives its folder of packages."""
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip"]
    output(*pip, "wheel", "--no-deps", f"--wheel-dir={home}", ROOT)
    output(*pip, f"--python={home / 'bin' / 'python'}", "install", "--no-deps", *home.glob("*.whl"))
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    # Python reads no .pth file in a folder that is added so, and the editable install is one.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return packages


@pytest.mark.slow
def test_the_wheel_runs_a_selection_from_its_own_files(project, tmp_path_factory, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    home = tmp_path_factory.mktemp("an environment")
    packages = install_wheel(home)
    python, hrbench = home / "bin" / "python", home / "bin" / "hrbench"

    found = output(python, "-c", "from hrbench.base.paths import ROOT; print(ROOT, end='')")
    assert Path(found) == packages.resolve() / "hrbench" / "bundled"
    assert json.loads(output(hrbench, "audit", "--json"))["findings"]

    datasets = ["mini_math"] if sandbox_problem() else ["mini_math", "mini_code"]
    run = [hrbench, "run", "--study=laptop", "--methods=full_think", f"--datasets={','.join(datasets)}"]
    output(*run, "--limit=5")
    (table,) = project.folder.glob("results/laptop/*/runs.csv")
    assert [row["dataset"] for row in project.table(table) if float(row["accuracy"]) > 0] == datasets

    output(*run, "--limit=5", "--", "--report", "snakemake.zip")
    with zipfile.ZipFile("snakemake.zip") as report:
        carried = {Path(name).name for name in report.namelist() if "/data/" in name}
        page = report.read("snakemake/report.html").decode()
    assert carried >= {"report.html", "verdicts.md", "runs.csv", "tradeoffs.csv", "tradeoffs.tex"}
    assert "to paste into a review" in page


@pytest.mark.slow
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_locked_install_for_gpus_resolves_and_brings_the_kernels(python):
    command = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "compile",
        "--system-certs",
        "--all-extras",
        "pyproject.toml",
    ]
    options = [
        f"--python-version={python}",
        "--python-platform=x86_64-manylinux_2_39",
        "--constraints=requirements.lock",
    ]
    assert "flash-linear-attention==" in output(*command, *options, f"--directory={ROOT}")
