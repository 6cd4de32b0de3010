from dataclasses import dataclass, field
from pathlib import Path

from hrbench.base.digests import OPTIONAL, digest


@dataclass
class Settings:
    path: Path
    later: int = field(default=0, metadata=OPTIONAL)


def test_a_path_counts_as_its_text_and_an_optional_field_only_when_it_is_set():
    assert digest(Settings(Path("a"))) == digest({"path": "a"})
    assert digest(Settings(Path("a"), 1)) == digest({"path": "a", "later": 1})
