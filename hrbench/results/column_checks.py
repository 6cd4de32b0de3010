"""Runs a pandera schema, and words its failures for the person who has to mend the table."""

import pandas as pd
import pandera.pandas as pa
from pandera.errors import SchemaErrors

from hrbench.errors import InputError

SHOWN = 5


def conform(table: pd.DataFrame, schema: pa.DataFrameSchema, origin: str) -> pd.DataFrame:
    """Validates a table and converts its types. A column's description is the remedy in errors."""
    if absent := [name for name, column in schema.columns.items() if column.required and name not in table]:
        raise InputError(f"{origin}: no column {', '.join(map(repr, absent))}. Add it.")
    try:
        return schema.validate(table, lazy=True)
    except SchemaErrors as errors:
        cases = errors.failure_cases
        in_cells = cases.dropna(subset="index").drop_duplicates(["column", "index"]).sort_values("index")
        faults = []
        for case in (in_cells if len(in_cells) else cases).head(SHOWN).to_dict("records"):
            value = case["failure_case"]
            found = "is empty" if pd.isna(value) or value == "" else f"{value!r} is not valid"
            remedy = getattr(schema.columns.get(case["column"]), "description", None) or case["check"]
            faults.append(f"{origin}: {place(table, case['index'])}: {case['column']}: {found}. {remedy}")
        if len(in_cells) > SHOWN:
            faults.append(f"{origin}: and {len(in_cells) - SHOWN:,} more.")
        raise InputError("\n".join(faults)) from None


def place(table: pd.DataFrame, label: object) -> str:
    """Names a row for an error message: by its line, if the table was read from a file."""
    return f"{table.index.name or 'row'} {label}"
