"""Refuses the values with which a method cannot work."""

from hrbench.api import RunError


def require_positive(**parameters: float) -> None:
    for name, value in parameters.items():
        if value <= 0:
            raise RunError(f"parameters.{name}: must be above 0, and is {value}.")
