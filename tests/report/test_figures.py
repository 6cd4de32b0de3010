import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from hrbench.base.csv_tables import read_sheet
from hrbench.report.drawing.chart import Axis, Chart
from hrbench.report.drawing.labels import place_labels
from hrbench.report.drawing.shapes import Marker
from hrbench.report.tradeoffs import pareto_front


def output_of(*command):
    done = subprocess.run(command, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def points_of(path):
    marks = [each for each in ElementTree.parse(path).iter() if each.get("data-point") and each.get("cx")]
    return {each.get("data-point"): (float(each.get("cx")), float(each.get("cy"))) for each in marks}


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
    ticks = {each.text: each.attrib for each in ElementTree.parse(path).iter() if each.get("text-anchor")}
    points = points_of(path)
    for name, tokens, accuracy in (("No-Think", "500", "40"), ("Full-Think", "5k", "80")):
        expected = (float(ticks[tokens]["x"]), float(ticks[accuracy]["y"]) - 2.8)
        assert points[name] == pytest.approx(expected, abs=0.2)


def test_a_sweep_is_one_curve_in_the_order_of_its_parameter(wide):
    (path,) = wide.glob("figures/tradeoff-large-*.svg")
    points = points_of(path)
    curve = " ".join("{},{}".format(*points[f"mine[k={k}]"]) for k in (0.5, 2, 10))
    assert f'd="M{curve}"' in path.read_text() and ">k=0.5<" in path.read_text()


def test_a_method_with_unknown_tokens_is_in_the_table_and_said_to_be_left_out_of_the_plot(wide):
    (path,) = wide.glob("figures/tradeoff-large-*.svg")
    assert "imported" not in points_of(path) and "no_think" in points_of(path)
    assert "of token counts: imported." in (wide / "report.html").read_text()
    assert re.search("large,imported,.*,accuracy,50", (wide / "tables" / f"{path.stem}.csv").read_text())


def test_a_settled_claim_shows_its_interval_at_each_look(settled):
    data = read_sheet(settled / "figures" / "settling-t0-1.csv", ["look"])
    assert list(data["low"]) == ["", "-8.0", "4.0"]
    bars = re.findall(
        r'"M[\d.]+,([\d.]+) [\d.]+,([\d.]+)" [^>]*"1.4"',
        (settled / "figures" / "settling-t0-1.svg").read_text(),
    )
    first, second = (float(low) - float(high) for low, high in bars)
    assert first == pytest.approx(3 * second, rel=0.01)


@pytest.mark.parametrize(("width", "fits"), [(60, False), (400, True)])
def test_labels_are_placed_all_or_not_at_all(width, fits):
    chart = Chart(Axis.over("", [0, 1]), Axis.over("", [0, 1]), width, width)
    labelled = [
        (chart.mark(1, 1, Marker((0, 0), "#000000", name=str(each))), f"Method {each}") for each in range(40)
    ]
    before = len(chart.shapes)
    assert place_labels(chart, labelled) == fits
    assert len([shape for shape in chart.shapes[before:] if getattr(shape, "name", "")]) == 40 * fits


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler's tools are not on PATH")
def test_a_pdf_has_its_font_its_text_and_its_points_where_the_svg_has_them(troubled):
    path = troubled / "figures" / "tradeoff-miniature-mini_math.pdf"
    assert re.search(rb"Arimo +CID TrueType +Identity-H +yes", output_of("pdffonts", path))
    text = " ".join(output_of("pdftotext", "-raw", path, "-").decode().split())
    assert "Routing†" in text and "τ [U+4E2D]" in text and "Accuracy (%)" in text
    x, y = (str(round(4 * each)) for each in points_of(path.with_suffix(".svg"))["No-Think"])
    pixel = output_of("pdftoppm", "-r", "288", "-x", x, "-y", y, "-W", "1", "-H", "1", path)[-3:]
    assert pixel.hex() == "4d4d4d"
