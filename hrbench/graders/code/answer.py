"""Finds the program in a response."""

import ast
import builtins
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from hrbench.graders.wording import RETRACTION

OPENING = re.compile(
    r"(?:^[ \t]*+|(?<=[:.])[ \t]*+|(?=```py))(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<tag>[\w+#-]*+)[^`]*+$"
)
PYTHON = re.compile(r"(?:py|python|pypy)[\d]?", re.IGNORECASE)
READS_INPUT = re.compile(r"\binput\b|\bstdin\b|\bopen\(0|\bos\.read\b|\bfileinput\b")
WRITES_OUTPUT = re.compile(r"(?:print|write(?:lines)?)\s*+[(,]")
FAKES_INPUT = re.compile(r"\bstdin = (?:\w+\.)?StringIO\((?!sys|input)|\bpatch(?:\.object)?\(|\bsubprocess\.")
ELIDED = re.compile(r"^ *\.\.\.$|\(\.\.\.\)", re.MULTILINE)
REVISES = re.compile(
    r"(?P<tried>\b(?:test|try|check|run|use|call|verify) (?:the|this|my) )?"
    r"\b(?:final|corrected|fixed|revised|updated|new|better) (?:version|code|program|solution|answer)\b",
    re.IGNORECASE,
)
BLOCKS = 100
"""How many of a reply's last blocks are read, since a model that loops may write thousands."""


@dataclass(frozen=True)
class _Block:
    tag: str
    code: str
    closed: bool
    lead: str
    """The line of prose before the block."""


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
        and not block.code.startswith(">>>")
        and (block.closed or (not cut_off and _is_program(block.code)))
    ][-BLOCKS:]
    if not blocks:
        bare = textwrap.dedent(text).strip()
        return bare if unfenced and not cut_off and _is_program(bare) else None
    solution = re.compile(rf"\bdef\s+{re.escape(func_name)}\b") if func_name else READS_INPUT
    candidates = [block for block in blocks if block.tag or _is_program(block.code)]
    program = None
    for block in candidates:
        code = _without_comments(block.code)
        revises = program and _announces_revision(block.lead) and not FAKES_INPUT.search(code)
        if func_name:
            whole = solution.search(code)
        else:
            whole = WRITES_OUTPUT.search(code) and (revises or solution.search(code))
        if whole and not (program and not revises and _is_snippet(code, program, called=bool(func_name))):
            program = block.code
    solutions = [block for block in candidates if solution.search(block.code)]
    return program or (solutions or [block for block in blocks if block.tag] or blocks)[-1].code


def _announces_revision(lead: str) -> bool:
    """True if the line announces a revised program. "To test the final program:" does not."""
    return bool(RETRACTION.search(lead)) or any(not found["tried"] for found in REVISES.finditer(lead))


def _is_snippet(code: str, program: str, *, called: bool) -> bool:
    """True if the code only quotes, tries out or builds on the earlier program, and cannot replace it."""
    tree, earlier = _parsed(code), _parsed(program)
    if not tree or not earlier:
        return False
    if FAKES_INPUT.search(code) or " ".join(code.split()) in " ".join(_without_comments(program).split()):
        return True
    if ELIDED.search(code):
        return True
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    if used & (_defined(earlier) - _defined(tree) - set(dir(builtins))):
        return True
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    if called:
        # A signature, shown with no body.
        return all(isinstance(line, ast.Pass | ast.Expr) for function in functions for line in function.body)
    return all(isinstance(node, ast.FunctionDef | ast.Import | ast.ImportFrom) for node in tree.body)


def _defined(tree: ast.Module) -> set[str]:
    """The names that a program defines, without imports: code that forgets one is faulty, not a snippet."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
    return names


def _blocks(text: str) -> Iterator[_Block]:
    opening: re.Match[str] | None = None
    lines: list[str] = []
    lead = ""
    for line in text.split("\n"):
        found = OPENING.search(line) if "```" in line or "~~~" in line else None
        fenced = opening and line.lstrip().startswith(opening["fence"])
        # A tagged fence always opens, so that a block left open does not shift the pairing of the rest.
        if found and (not opening or (fenced and _is_tagged(found))):
            opening, lines = found, []
        elif opening and (fenced or line.rstrip().endswith(opening["fence"])):
            if not fenced:
                lines.append(line.rstrip().rstrip(opening["fence"][0]))
            yield _Block(opening["tag"], _dedent(lines), closed=True, lead=lead)
            opening, lead = None, ""
        elif opening:
            lines.append(line)
        elif line.strip():
            lead = line
    if opening:
        yield _Block(opening["tag"], _dedent(lines), closed=False, lead=lead)


def _is_tagged(fence: re.Match[str]) -> bool:
    """True if the fence has a language tag. A word after a space is prose, unless it names Python."""
    return bool(fence["tag"] and (fence.start("tag") == fence.end("fence") or PYTHON.fullmatch(fence["tag"])))


def _dedent(lines: list[str]) -> str:
    code = "\n".join(lines).strip("\n")
    # dedent() also empties lines of spaces, which a string in the program may need.
    return (textwrap.dedent(code) if code[:1].isspace() else code).rstrip()


def _is_program(text: str) -> bool:
    """True if the text parses and has a call or a function. A lone word or number would parse too."""
    tree = _parsed(text)
    return bool(tree and any(isinstance(node, ast.Call | ast.FunctionDef) for node in ast.walk(tree)))


def _without_comments(code: str) -> str:
    with suppress(ValueError, RecursionError):
        return ast.unparse(tree) if (tree := _parsed(code)) else code
    return code


def _parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None
