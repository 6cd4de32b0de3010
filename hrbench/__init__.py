"""An independent reproducibility package for HRBench (arXiv 2605.28398).

The public Python interface is the names below, and `hrbench.api`. Other modules may change between releases.
"""

from typing import TYPE_CHECKING, Any

from hrbench.errors import HRBenchError

if TYPE_CHECKING:
    from hrbench.library import Results, load, run

__all__ = ["HRBenchError", "Results", "load", "run"]


def __getattr__(name: str) -> Any:
    """Imports the public names on first use, since they bring pandas, which jobs do not need."""
    if name not in __all__:
        raise AttributeError(f"module 'hrbench' has no attribute '{name}'")
    from hrbench import library

    return getattr(library, name)
