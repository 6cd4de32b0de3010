"""Compares two LaTeX values with math-verify. It can run for ever, so only `worker` imports it."""

from dataclasses import replace
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

# LaTeX alone, because math-verify's reader of plain expressions goes through eval(). Its list of
# units is off too: it would take `2m` and `2c` for 2.
LATEX = LatexExtractionConfig(boxed_match_priority=0)
LATEX = replace(LATEX, normalization_config=replace(LATEX.normalization_config, units=False))

DIGITS = 60
ROUNDING = 1e-5
"""The relative error allowed to a decimal: 0.333333 is 1/3, and 3.14 is not pi."""


def equivalent(gold: str, answer: str) -> bool:
    # SymPy tries its rules in a random order and remembers what they gave, so each pair starts afresh.
    sympy.core.random.seed(0)
    sympy.core.cache.clear_cache()
    a, b = _parse(gold), _parse(answer)
    if a is None or b is None:
        return False
    if verify(a, b, allow_set_relation_comp=True, timeout_seconds=None):
        return not _numbers_differ(a, b)
    a_plain, b_plain = _plain(a, b), _plain(b, a)
    if a_plain is a and b_plain is b:
        return False
    return verify(a_plain, b_plain, timeout_seconds=None) and not _numbers_differ(a_plain, b_plain)


def _parse(latex: str) -> Any:
    found = parse(rf"\boxed{{{latex}}}", [LATEX], "no_fallback", "first_match", parsing_timeout=None)
    return found[0] if found else None


def _plain(value: Any, other: Any) -> Any:
    """Converts the value to a form that math-verify can compare with `other`, where one is needed."""
    if isinstance(value, sympy.FiniteSet) and isinstance(other, sympy.Union) and len(value.free_symbols) == 1:
        # `x < 1 or x > 2`
        conditions = all(isinstance(item, sympy.And | sympy.Rel) for item in value.args)
        return sympy.Union(*(item.as_set() for item in value.args)) if conditions else value
    if isinstance(value, sympy.Eq) and isinstance(value.lhs, sympy.core.function.AppliedUndef):
        # The name of a function's argument means nothing.
        names = [argument for argument in value.lhs.args if argument.is_Symbol]
        if isinstance(other, sympy.Eq):
            return value.xreplace({name: sympy.Symbol(f"_{n}", real=True) for n, name in enumerate(names)})
    if isinstance(value, sympy.MatrixBase):
        return sympy.Tuple(*value) if 1 in value.shape and not isinstance(other, sympy.MatrixBase) else value
    units = {symbol: sympy.I for symbol in value.free_symbols if str(symbol) == "i"}
    return value.xreplace(units) if units else value


def _numbers_differ(gold: Any, answer: Any) -> bool:
    """Compares numbers by relative error, since math-verify's absolute tolerance equates tiny ones."""
    a, b = _numbers(gold), _numbers(answer)
    return len(a) == len(b) and not all(any(_close(x, y) for y in b) for x in a)


def _numbers(value: Any) -> list[Any]:
    if isinstance(value, sympy.MatrixBase | sympy.Tuple | sympy.FiniteSet):
        return [number for item in value for number in _numbers(item)]
    if isinstance(value, sympy.Interval):
        return _numbers(value.start) + _numbers(value.end)
    if isinstance(value, sympy.Eq):
        return _numbers(value.rhs) if value.lhs.is_Symbol else []
    # math-verify keeps a percent sign as an unevaluated factor, and has its own rule for it.
    plain = isinstance(value, sympy.Expr) and value.is_number and not value.has(sympy.UnevaluatedExpr)
    return [value] if plain and value.is_finite else []


def _close(gold: Any, answer: Any) -> bool:
    a, b = gold.doit(), answer.doit()
    if a.is_Rational and b.is_Rational:
        return bool(a == b)
    error = ROUNDING if a.has(sympy.Float) or b.has(sympy.Float) else 10.0 ** (10 - DIGITS)
    if a.is_Integer or b.is_Integer:
        error = min(error, 1e-14)
    a, b = a.evalf(DIGITS), b.evalf(DIGITS)
    # A zero that SymPy could not prove comes out as a tiny number with no significant digit.
    if a == 0 or b == 0:
        return not (a - b).is_comparable or bool(a - b == 0) or bool((a - b).is_zero)
    return bool(abs(a - b) <= error * abs(a))
