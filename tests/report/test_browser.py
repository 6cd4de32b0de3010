"""The page in a real browser, with everything on it opened."""

import html
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from hrbench.base.csv_tables import read_sheet
from tests.report.studies import VERDICTS

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
SCREENS = {"desktop": "width=1280", "tablet": "width=760", "phone": "width=340", "A4": "width=688 data-print"}
PAGES = ("troubled", "wide", "settled")

pytestmark = pytest.mark.skipif(not BROWSER, reason="`chromium` is not on PATH")


@pytest.fixture(scope="module")
def seen(request, tmp_path_factory):
    """By page and screen. A frame can be narrower than the browser lets a window be."""
    scratch = tmp_path_factory.mktemp("browser")
    addresses = {page: (request.getfixturevalue(page) / "report.html").as_uri() for page in PAGES}
    frames = [
        f'<iframe name="{page} {screen}" {size} src="{addresses[page]}"></iframe>'
        for page in PAGES
        for screen, size in SCREENS.items()
    ]
    script = Path(__file__).with_name("inspect.js").as_uri()
    (scratch / "frames.html").write_text(f'<!doctype html><script src="{script}"></script>{"".join(frames)}')
    flags = f"--headless --disable-gpu --no-first-run --allow-file-access-from-files {OFFLINE}".split()
    flags += [f"--user-data-dir={scratch / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = [BROWSER, *flags, "--dump-dom", (scratch / "frames.html").as_uri()]
    dumped = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=True).stdout
    return json.loads(html.unescape(dumped.partition("<body>")[2].rpartition("</body>")[0]))


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("page", PAGES)
def test_nothing_overflows_no_link_is_dead_and_every_point_has_a_clear_label(seen, request, page, screen):
    found, folder = seen[f"{page} {screen}"], request.getfixturevalue(page)
    faults = {name: found[name] for name in ("overflowing", "covered", "deadAnchors", "loaded")}
    assert {name: each for name, each in faults.items() if each} == {}
    written = {
        str(path.relative_to(folder)) for name in ("figures", "tables") for path in (folder / name).iterdir()
    }
    assert written <= set(found["files"])
    assert [name for name in found["files"] if not (folder / name).is_file()] == []
    assert set(found["plots"]) == {name for name in written if re.fullmatch("figures/tradeoff.*csv", name)}
    for data, plot in found["plots"].items():
        names = read_sheet(folder / data, ["name"])["name"]
        # A point of a sweep has its setting for a label, and a long name is shortened in the middle.
        labels = Counter(name.removeprefix("mine[").rstrip("]")[:24] for name in names)
        assert labels <= Counter(text.rstrip("†")[:24] for text in plot["texts"])
        assert plot["points"] == len(names)


def test_a_crowded_plot_is_not_shrunk_on_a_desktop(seen):
    # Labels are 7 points high, and should get 10 pixels.
    assert min(plot["scale"] for plot in seen["troubled desktop"]["plots"].values()) > 10 / 7


@pytest.mark.parametrize("screen", SCREENS)
def test_every_verdict_and_failure_is_on_the_page(seen, screen):
    found = seen[f"troubled {screen}"]
    assert set(found["verdicts"]) == VERDICTS
    for words in ("No space left on device", "has no results", "2 of 100 failed", "public: router's choice"):
        assert words in found["text"]
    # Two of the 31 methods have no results.
    assert [plot["points"] for plot in found["plots"].values()] == [29] * 3
