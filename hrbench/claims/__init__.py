"""The language of claims and reference numbers: quantities, predicates over them, and the claims file."""
