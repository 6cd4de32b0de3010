from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrbench.base.cell_values import DecimalMarks

STYLES = [("", "."), (",", "."), (" ", "."), ("'", "."), ("", ","), (".", ","), ("\xa0", ",")]
NUMBERS = st.builds(
    lambda digits, places: Decimal(digits).scaleb(-places), st.integers(0, 10**8), st.integers(0, 4)
)


def written(number, style):
    return f"{number:,f}".translate({ord(","): style[0], ord("."): style[1]})


@pytest.mark.parametrize(
    ("cells", "notation"),
    [
        (["47.6", "12,400"], DecimalMarks(point=True)),
        (["47,6 %", "12.400"], DecimalMarks(comma=True)),
        (["1.234,5"], DecimalMarks(comma=True)),
        (["0,125"], DecimalMarks(comma=True)),
        (["1,234", "1.234", "1,234,567", "12"], DecimalMarks()),
        (["47.6", "12,4k"], DecimalMarks(point=True, comma=True)),
    ],
)
def test_only_numbers_with_one_reading_show_the_decimal_mark(cells, notation):
    assert DecimalMarks.shown_by(cells) == notation


@settings(derandomize=True, deadline=None, max_examples=200)
@given(NUMBERS, st.sampled_from(STYLES))
def test_a_number_in_its_tables_style_is_read_exactly_or_refused_as_ambiguous(number, style):
    text = written(number, style)
    notation = DecimalMarks.shown_by([text, written(Decimal("47.6"), style)])
    try:
        read = notation.read(text, thousands=True)
    except ValueError as error:
        assert style[1] == "," and len(text) <= 7 and text[-4] in ".,"
        assert "thousands or for decimals" in str(error)
    else:
        assert read.as_tuple() == number.as_tuple()


@pytest.mark.parametrize("text", ["1,23,4", "1.2.3", "1,234,5", "12 34", "1_000", "nan", "1e999", ""])
def test_what_is_no_number_in_any_style_is_refused(text):
    with pytest.raises(ValueError, match="Write it in digits"):
        DecimalMarks(point=True, comma=True).read(text, thousands=True)
