"""YAML 1.2 as plain data: `no` is text, `1e-6` a number, and a repeated key an error."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from hrbench.errors import InputError
from hrbench.files import read_text

MAX_VALUES = 100_000


class _Constructor(SafeConstructor):
    """Leaves dates as text, since JSON Schema knows no others."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, origin: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        return _expand(yaml.load(text), origin)
    except MarkedYAMLError as error:
        raise InputError(f"{origin}: line {error.problem_mark.line + 1}: {error.problem}.") from None
    except YAMLError as error:
        raise InputError(f"{origin}: {error}") from None
    except RecursionError:
        raise InputError(f"{origin}: nested too deeply, or an alias contains itself.") from None


def _expand(document: Any, origin: str) -> Any:
    """Copy out every alias and make every key text, up to a bound that runaway aliases hit at once."""
    count = 0

    def copy(value: Any) -> Any:
        nonlocal count
        count += 1
        if count > MAX_VALUES:
            raise InputError(f"{origin}: expands to more than {MAX_VALUES:,} values. Check its aliases.")
        if isinstance(value, dict):
            return {str(key): copy(item) for key, item in value.items()}
        return [copy(item) for item in value] if isinstance(value, list) else value

    return copy(document)
