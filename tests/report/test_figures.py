import html
import io
import itertools
import math
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from hrbench.base.csv_tables import read_sheet
from hrbench.report.drawing.chart import Axis, Chart
from hrbench.report.drawing.labels import place_labels
from hrbench.report.drawing.rendering import to_pdf, to_svg, width_of
from hrbench.report.drawing.shapes import Drawing, Line, Marker, Text
from hrbench.report.tradeoffs import pareto_front
from hrbench.report.writing import write_report
from hrbench.results.study_json import ModelInfo
from tests.report.studies import AWKWARD
from tests.verify.made_up import describe, results_folder, run


def output_of(*command):
    done = subprocess.run(command, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def drawn(path, kind):
    return list(ElementTree.parse(path).iter(f"{{http://www.w3.org/2000/svg}}{kind}"))


def point_of(path, label):
    """The round marker that is nearest to an end of this label. Heights are from the bottom."""
    (text,) = [each for each in drawn(path, "text") if each.text == label]
    x, y = float(text.get("x")), float(text.get("y"))
    circles = [(float(each.get("cx")), float(each.get("cy"))) for each in drawn(path, "circle")]
    return min(circles, key=lambda at: min(math.dist(at, (end, y)) for end in (x, x + width_of(label, 7))))


def lines_of(path, width):
    lines = [each for each in drawn(path, "polyline") if f"stroke-width: {width};" in each.get("style")]
    return [[tuple(map(float, at.split())) for at in each.get("points").split(",")] for each in lines]


def test_the_pareto_front_leaves_out_what_is_beaten_and_keeps_ties():
    points = {
        "dear": (900, 80),
        "cheap": (100, 40),
        "beaten": (900, 70),
        "twin": (100, 40),
        "level": (200, 40),
    }
    assert pareto_front(points) == ["cheap", "twin", "dear"]


@pytest.mark.parametrize("name", ["average", "mini_math", "mini_hard"])
def test_the_mean_and_each_dataset_have_a_plot_with_its_data_and_a_table(troubled, name):
    id = f"tradeoff-miniature-{name}"
    data = read_sheet(troubled / "figures" / f"{id}.csv", ["method"]).set_index("method")
    assert list(data.loc["no_think", ["tokens", "accuracy"]].astype(float)) == pytest.approx(
        [500, 40], abs=0.1
    )
    assert list(data.loc[["no_think", "routing"], "pareto_front"]) == ["True", "False"]
    assert rf"\label{{tab:{id}}}" in (troubled / "tables" / f"{id}.tex").read_text()


def test_a_point_lies_where_the_ticks_say(troubled):
    path = troubled / "figures" / "tradeoff-miniature-mini_math.svg"
    ticks = {each.text: (float(each.get("x")), float(each.get("y"))) for each in drawn(path, "text")}
    for name, tokens, accuracy in (("No-Think", "500", "40"), ("Full-Think", "5k", "80")):
        expected = (ticks[tokens][0] + width_of(tokens, 7.5) / 2, ticks[accuracy][1] + 2.8)
        assert point_of(path, name) == pytest.approx(expected, abs=0.4)


def test_a_sweep_is_one_curve_in_the_order_of_its_parameter(wide):
    (path,) = wide.glob("figures/tradeoff-large-*.svg")
    assert [point_of(path, f"k={k}") for k in (0.5, 2, 10)] in lines_of(path, 1.1)


def test_a_sweep_and_its_method_are_defined(wide):
    page = (wide / "report.html").read_text()
    assert "<dt>sweep</dt>" in page and "<dt>mine</dt> <dd>Thinks if unsure.</dd>" in page


def test_a_dagger_is_explained_under_each_plot_that_has_one(troubled):
    for figure in re.findall("(?s)<figure>.*?</figure>", (troubled / "report.html").read_text()):
        assert ("†</text>" in figure) == (f"† {AWKWARD}" in html.unescape(figure))


def test_a_method_with_unknown_tokens_is_in_the_table_and_said_to_be_left_out_of_the_plot(wide):
    (path,) = wide.glob("figures/tradeoff-large-*.svg")
    assert {"imported", "no_think"} & {each.text for each in drawn(path, "text")} == {"no_think"}
    assert "of token counts: imported." in (wide / "report.html").read_text()
    assert re.search("large,imported,.*,accuracy,50", (wide / "tables" / f"{path.stem}.csv").read_text())


def test_a_settled_claim_shows_its_interval_at_each_look(settled):
    data = read_sheet(settled / "figures" / "settling-t0-1.csv", ["look"])
    assert list(data["low"]) == ["", "-8.0", "4.0"]
    bars = lines_of(settled / "figures" / "settling-t0-1.svg", 1.4)
    first, second = (high[1] - low[1] for low, high in bars)
    assert first == pytest.approx(3 * second, rel=0.01)


def test_a_label_goes_round_a_curve():
    chart = Chart(Axis.over("", [0, 1]), Axis.over("", [0, 1]), 280, 196)
    spots = [(0.78, 0.8), (0.87, 1), (0.9, 1)]
    curve = chart.line(spots, Line([]))
    labelled = [(chart.mark(*spot, Marker((0, 0), "#000000")), "confidence=0.5") for spot in spots]
    assert place_labels(chart, labelled, [curve])
    x, y = np.vstack([np.linspace(*ends, 50) for ends in itertools.pairwise(curve.spots)]).T
    for text in [each for each in chart.shapes if isinstance(each, Text) and "=" in each.text]:
        left = text.spot[0] - text.anchor * (width := width_of(text.text, text.size))
        assert not any((left < x) & (x < left + width) & (text.spot[1] - 6 < y) & (y < text.spot[1]))


@pytest.mark.parametrize(("width", "fits"), [(60, False), (400, True)])
def test_labels_are_placed_all_or_not_at_all(width, fits):
    chart = Chart(Axis.over("", [0, 1]), Axis.over("", [0, 1]), width, width)
    labelled = [(chart.mark(1, 1, Marker((0, 0), "#000000")), f"Method {each}") for each in range(40)]
    before = len(chart.shapes)
    assert place_labels(chart, labelled) == fits
    assert len([shape for shape in chart.shapes[before:] if isinstance(shape, Text)]) == 40 * fits


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler's tools are not on PATH")
def test_a_pdf_has_its_font_its_text_and_its_points_where_the_svg_has_them(troubled):
    path = troubled / "figures" / "tradeoff-miniature-mini_math.pdf"
    (font,) = output_of("pdffonts", path).splitlines()[2:]
    assert re.search(rb"TrueType +\w+ +yes", font)
    text = " ".join(output_of("pdftotext", "-raw", path, "-").decode().split())
    assert "Routing†" in text and "t Zhong" in text and "Accuracy (%)" in text
    svg = path.with_suffix(".svg")
    x, y = point_of(svg, "No-Think")
    down = float(ElementTree.parse(svg).getroot().get("height").removesuffix("pt")) - y
    place = ["-x", f"{4 * x:.0f}", "-y", f"{4 * down:.0f}", "-W", "1", "-H", "1"]
    assert output_of("pdftoppm", "-r", "288", *place, path)[-3:].hex() == "4d4d4d"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "shown"),
    [(each, each) for each in ("Маршрут", "路由", "توجيه", "रूटिंग", "🤔", "$x^{$ (<&>)")]
    + [("a\0\x1b\n\ud800b", "a b"), ("", None)],
)
def test_a_name_in_any_script_is_kept_in_svg_and_troubles_no_pdf(name, shown, capfd):
    drawing = Drawing(200, 20, [Text((100, 10), name, anchor=0.5)])
    assert [each.text for each in drawn(io.StringIO(to_svg(drawing, name)), "text")] == [shown]
    assert to_pdf(drawing).startswith(b"%PDF") and capfd.readouterr() == ("", "")


def test_a_plot_of_scale_says_which_models_a_dagger_is_about_and_which_it_lacks(tmp_path):
    sizes = {"small": 1, "hosted": 70, "unfinished": 9}
    runs = [run("routing", 60, model=model, dataset=name, problems=20) for model in sizes for name in "de"][
        :-1
    ]
    changes = {
        "models": {name: ModelInfo(name, size) for name, size in sizes.items()},
        "runs": tuple(
            replace(each, flag="Odd." if each.model == "hosted" else None) for each in describe(runs).runs
        ),
    }
    write_report(folder := results_folder(tmp_path, runs, changes=changes))
    section = (folder / "report.html").read_text().partition('id="scale"')[2].partition("</section>")[0]
    assert "† On hosted: Odd." in section
    assert "Not drawn, for lack of results on some dataset: unfinished." in section
