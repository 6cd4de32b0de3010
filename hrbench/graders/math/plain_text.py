"""Turns mathematics that was typed as for a calculator into LaTeX."""

import re

NAMES = re.compile(
    r"(?<![\\a-zA-Z])(?:pi|ln|log|exp|(?:arc)?(?:sin|cos|tan)h?|sec(?= ?\()|csc|cot)(?![a-zA-Z])"
)
CALL = re.compile(r"(?:\\|(?<![a-zA-Z]))(sqrt|cbrt|abs) ?\(|(\^) ?\(|[()]")
GROUPS = {"sqrt": (r"\sqrt{", "}"), "cbrt": (r"\sqrt[3]{", "}"), "abs": ("|", "|"), "^": ("^{", "}")}


def as_latex(text: str) -> str:
    text = text.replace("√", " sqrt ").replace("∛", " cbrt ")
    text = re.sub(r"(?<=[\w)}]) ?\*\* ?(?=[-\w(])", "^", text)
    text = re.sub(r"(?<![\\a-zA-Z])(sqrt|cbrt) *(\d+(?:\.\d+)?|pi\b|\\pi\b|[a-z]\b)", r"\1(\2)", text)
    text = re.sub(r"(?<![\\a-zA-Z])sqrt *(?=\{)", r"\\sqrt", text)
    text = re.sub(r"\^ ?(-\d+)|\^ (\d+)", r"^{\1\2}", text)
    text = re.sub(r"(?<![\\a-zA-Z])log(2|10)(?=\()", r"log_{\1}", text)
    text = re.sub(r"(?<![\\a-zA-Z])(?:inf(?:inity|ty)?|Inf(?:inity)?|oo)\b", r"\\infty", text)
    closers: list[str] = []

    def bracket(found: re.Match[str]) -> str:
        if found[0] == ")":
            return closers.pop() if closers else ")"
        opener, closer = GROUPS.get(found[1] or found[2], ("(", ")"))
        closers.append(closer)
        return opener

    return CALL.sub(bracket, NAMES.sub(r"\\\g<0>", text))
