import csv
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrbench.base.cell_values import DecimalMarks
from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.claims.quantities import METRICS, Quantity
from hrbench.errors import InputError
from hrbench.reference import values
from hrbench.reference.folder import conflicts, read_reference
from hrbench.reference.table import read_numbers
from hrbench.results.names import Names

PAPER = REFERENCE_RESULTS / "paper"


def parse_value(text, metric):
    return values.parse_value(text, metric, DecimalMarks.shown_by([text]))


def read(tmp_path, text, default_model=None):
    (path := tmp_path / "table.csv").write_text(text)
    return read_numbers(path, Names(), default_model)


@pytest.mark.parametrize(
    ("text", "metric", "low", "high", "rounding"),
    [
        ("47.6%", "accuracy", 47.6, 47.6, 0.05),
        ("47,6 %", "accuracy", 47.6, 47.6, 0.05),
        ("0.5%", "accuracy", 0.5, 0.5, 0.05),
        ("0", "accuracy", 0, 0, 0.5),
        ("**47.60**", "accuracy", 47.6, 47.6, 0.005),
        ("30 of 30", "escalated", 100, 100, 0),
        ("12.4k", "tokens", 12400, 12400, 50),
        ("1,234", "tokens", 1234, 1234, 0.5),
        ("1.234,5", "tokens", 1234.5, 1234.5, 0.05),
        ("1.24E+04", "tokens", 12400, 12400, 50),
        ("\u221229.6", "token_reduction", -29.6, -29.6, 0.05),
        ("+24.4", "token_reduction", 24.4, 24.4, 0.05),
        ("-30 to -11", "token_reduction", -30, -11, 0.5),
        ("12\u201365", "token_reduction", 12, 65, 0.5),
        ("at most 1 to 2", "training_gain", -math.inf, 2, 0.5),
        ("5\u00d7", "token_multiple", 5, 5, 0.5),
    ],
)
def test_a_printed_value_gives_its_size_and_its_rounding(text, metric, low, high, rounding):
    value = parse_value(text, METRICS[metric])
    assert (value.low, value.high, value.rounding) == pytest.approx((low, high, rounding))


@pytest.mark.parametrize(
    ("text", "metric"),
    [
        *((text, "accuracy") for text in ("0.476", "147", "12.4k", "+24.4", "47.6 ±", "nan", "4 7", "1.2.3")),
        *((text, "tokens") for text in ("-5", "12%", "12 to 14k", "1,23,4")),
        *((text, "token_reduction") for text in ("0.244", "120", "-1,234")),
    ],
)
def test_a_value_that_could_be_misread_is_refused(text, metric):
    with pytest.raises(ValueError):
        parse_value(text, METRICS[metric])


@settings(derandomize=True, deadline=None)
@given(st.floats(2, 1e6), st.integers(0, 3), st.sampled_from(["{:.{}f}", "{:,.{}f}"]))
def test_the_true_value_lies_within_the_rounding_of_the_printed_one(value, digits, form):
    low, high = values.parse_value(
        form.format(value, digits), METRICS["tokens"], DecimalMarks(point=True)
    ).bounds
    assert low - 1e-6 <= value <= high + 1e-6
    assert high - low == pytest.approx(10**-digits, rel=1e-3)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789.,-+ke% to/", max_size=10), st.sampled_from(list(METRICS.values())))
def test_any_text_is_read_or_refused(text, metric):
    try:
        value = parse_value(text, metric)
    except ValueError:
        return
    assert value.low <= value.high


def test_a_wide_table_under_the_papers_names_reads_as_the_long_one(tmp_path):
    wide = read(
        tmp_path,
        "Table 3\nModel;Method;MATH500;AIME 2025;Avg Tok;Red%\n"
        "Qwen3.5-9B;PT-TF;87,8;\u2014;12,4k;+24,4\n;Full-Think;-;50%;;\n",
    )
    assert [(number.quantity, number.value.low) for number in wide] == [
        (Quantity("qwen3.5-9b", "prompt_tuning", "math500", "accuracy"), 87.8),
        (Quantity("qwen3.5-9b", "prompt_tuning", "average", "tokens"), 12400),
        (Quantity("qwen3.5-9b", "prompt_tuning", "average", "token_reduction"), 24.4),
        (Quantity("qwen3.5-9b", "full_think", "aime2025", "accuracy"), 50),
    ]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('Method,Acc,Tok\nRT,47.6,"12,400"\n', [47.6, 12400]),
        ("Method;Acc;Tok\nRT;47.6;12,400\n", [47.6, 12400]),
        ("Method\tTok\nRT\t12,400\n", [12400]),
        ("Method\tAcc\tTok\nRT\t47.6\t934.125\n", [47.6, 934.125]),
        ("Method;Acc;Tok\nRT;47,625;12.400,5\n", [47.625, 12400.5]),
        ('Method,Acc,Tok\nRT,"47,6","934,12"\n', [47.6, 934.12]),
        ('Method,"Avg\nAcc","Avg\nTok"\nRT,47.6,80\n', [47.6, 80]),
    ],
)
def test_a_tables_own_numbers_show_its_decimal_mark(tmp_path, text, values):
    assert [number.value.low for number in read(tmp_path, text, "m")] == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Method;Acc;Tok\nRT;47,6;934,125\n", "Write 934125 or 934.1250"),
        ("Method;Tok\nRT;12.400\n", "Write 12400 or 12.4000"),
        ('Method,Acc,Tok\nRT,"47,6",12.400\n', "Write 12400 or 12.4000"),
        ("method,dataset,metric,value,tolerance\nRT,d,tokens,1,234\n", "Write that as 1234"),
    ],
)
def test_tokens_that_could_be_read_a_thousand_times_off_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read(tmp_path, text, "m")


def test_a_table_with_no_model_needs_the_results_to_have_just_one(tmp_path):
    assert read(tmp_path, "Method,GPQA\nRT,52.0\n", "m")[0].quantity.model == "m"
    with pytest.raises(InputError, match="Add a column 'model'"):
        read(tmp_path, "Method,GPQA\nRT,52.0\n")


def test_an_unknown_name_gets_the_nearest_match(tmp_path):
    (number,) = read(tmp_path, "Model,Method,MATH500\nQwen3.5-9B,Chain-of-Draf,50\n")
    assert "Did you mean 'Chain-of-Draft'?" in number.unknown


def test_a_bad_cell_is_named_by_line_and_column(tmp_path):
    with pytest.raises(InputError, match=r"line 2: math500: '0.476' is not valid. It looks like a fraction"):
        read(tmp_path, "Model,Method,MATH500\nQwen3.5-9B,RT,0.476\n")


def test_a_declared_tolerance_replaces_the_default(tmp_path):
    rows = "m,a,d,tokens,10.0k,5%\nm,a,d,tokens,10.0k,300\nm,a,d,accuracy,50,0\n"
    numbers = read(tmp_path, "model,method,dataset,metric,value,tolerance\n" + rows)
    assert [number.tolerance(None) for number in numbers] == [550, 350, 0.5]


def test_an_added_value_conflicts_only_if_rounding_cannot_reconcile_it(tmp_path):
    (added := tmp_path / "table3.csv").write_text("Model,Method,Acc,Tok\nQwen3.5-9B,PT-TF,47.7,12412\n")
    found = conflicts(read_reference([PAPER, added], Names()).numbers)
    assert [(old.value.text, new.value.text) for old, new in found] == [("47.6", "47.7")]


@pytest.mark.parametrize(("count", "found"), [("14 of 30", 0), ("15 of 30", 1)])
def test_a_count_conflicts_only_with_a_value_that_it_does_not_round_to(tmp_path, count, found):
    assert len(list(conflicts(read(tmp_path, f"Method,Acc\nPT-TF,46.7\nPT-TF,{count}\n", "m")))) == found


def test_the_shipped_numbers_are_the_published_ones_that_can_be_cited(shared_data):
    with (shared_data / "published" / "numbers.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["group"] != "Set-up"]
    citable = [row for row in rows if {"SUM", "DA", "DB", "REPO"} & set(row["sources"].split())]
    with (PAPER / "numbers.csv").open() as file:
        shipped = list(csv.DictReader(file))
    for ours, theirs in zip(shipped, citable, strict=True):
        printed = " to ".join(filter(None, [theirs["value"], theirs["value_high"]]))
        assert ours["value"].removeprefix("at most ").removesuffix(" of 30") == printed
        assert ours["confidence"] == theirs["confidence"]
    assert not [number.unknown for number in read_reference([PAPER], Names()).numbers if number.unknown]
