"""Finds the program in a response."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

OPENING = re.compile(
    r"(?:^[ \t]*|(?<=[:.])[ \t]*|(?=```py))(?P<fence>`{3,}|~{3,})[ \t]*(?P<tag>[\w+#-]*)[^`]*$"
)
PYTHON = re.compile(r"(?:py|python|pypy)[\d]?", re.IGNORECASE)
READS_INPUT = r"\binput\b|\bstdin\b|\bopen\(0|\bos\.read\b|\bfileinput\b"
WRITES_OUTPUT = re.compile(r"print|stdout|write")


@dataclass(frozen=True)
class _Block:
    tag: str
    code: str
    closed: bool


def code_answer(
    text: str, func_name: str | None = None, *, cut_off: bool = False, unfenced: bool = True
) -> str | None:
    """The last block that is a solution, and not an example of its use or its output."""
    text = text.replace("\r\n", "\n")
    blocks = [
        block
        for block in _blocks(text)
        if (not block.tag or PYTHON.fullmatch(block.tag))
        and block.code.strip()
        and (block.closed or (not cut_off and _is_program(block.code)))
    ]
    if not blocks:
        bare = textwrap.dedent(text).strip()
        return bare if unfenced and not cut_off and _is_program(bare) else None
    solution = re.compile(rf"\bdef\s+{re.escape(func_name)}\b" if func_name else READS_INPUT)
    solutions = [
        block for block in blocks if solution.search(block.code) and (block.tag or _is_program(block.code))
    ]
    if not func_name:
        # An explanation may quote the lines that read the input.
        solutions = [block for block in solutions if WRITES_OUTPUT.search(block.code)] or solutions
    return (solutions or [block for block in blocks if block.tag] or blocks)[-1].code


def _blocks(text: str) -> Iterator[_Block]:
    opening: re.Match[str] | None = None
    lines: list[str] = []
    for line in text.split("\n"):
        found = OPENING.search(line) if "```" in line or "~~~" in line else None
        fenced = opening and line.lstrip().startswith(opening["fence"])
        # A tagged fence always opens, so that a block left open does not shift the pairing of the rest.
        if found and (not opening or (fenced and _is_tagged(found))):
            opening, lines = found, []
        elif opening and fenced:
            yield _Block(opening["tag"], _dedent(lines), closed=True)
            opening = None
        elif opening and line.rstrip().endswith(opening["fence"]):
            lines.append(line.rstrip().rstrip(opening["fence"][0]))
            yield _Block(opening["tag"], _dedent(lines), closed=True)
            opening = None
        elif opening:
            lines.append(line)
    if opening:
        yield _Block(opening["tag"], _dedent(lines), closed=False)


def _is_tagged(fence: re.Match[str]) -> bool:
    """A word after a space is prose that follows a closing fence, unless it is Python's name."""
    return bool(fence["tag"] and (fence.start("tag") == fence.end("fence") or PYTHON.fullmatch(fence["tag"])))


def _dedent(lines: list[str]) -> str:
    code = "\n".join(lines).strip("\n")
    # dedent() also empties lines of spaces, which a string in the program may need.
    return (textwrap.dedent(code) if code[:1].isspace() else code).rstrip()


def _is_program(text: str) -> bool:
    """Whether it parses and does something: a word or a number parses too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return False
    return any(isinstance(node, ast.Call | ast.FunctionDef) for node in ast.walk(tree))
