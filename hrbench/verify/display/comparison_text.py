"""A comparison in words, for a claim's evidence and for the audit."""

from collections.abc import Iterable

from hrbench.claims.predicates import Comparison, Term
from hrbench.claims.quantities import Quantity
from hrbench.results.names import KINDS, Kind, Names


def comparison_text(comparison: Comparison, names: Names, left: str, right: str) -> str:
    """Such as `accuracy (Qwen3.5-9B, average): PT-TF 47.6 against Full-Think 40.9`."""
    quantities = [quantity for _, quantity in comparison.left + comparison.right]
    shared = [kind for kind in KINDS if len({getattr(each, kind) for each in quantities}) == 1]
    mixed = len({each.metric for each in quantities}) > 1

    def side(terms: Iterable[Term], value: str) -> str:
        own = [kind for kind in KINDS if kind not in shared]
        labels = [
            " ".join([*_shown(each, own, names), *([each.kind.label] if mixed else [])]) for _, each in terms
        ]
        return f"{' minus '.join(labels)} {value}".strip()

    topic = f"{'' if mixed else quantities[0].kind.label} ({', '.join(_shown(quantities[0], shared, names))})"
    return f"{topic.strip()}: {side(comparison.left, left)} against {side(comparison.right, right)}"


def _shown(quantity: Quantity, kinds: Iterable[Kind], names: Names) -> list[str]:
    return [names.show(kind, getattr(quantity, kind)) for kind in kinds]
