"""The words of the report and the manual. `python -m hrbench.report.glossary` prints docs/glossary.md."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    name: str
    meaning: str
    forms: str = ""
    """A regular expression for it in running text, if its name and its plural are not enough."""

    def is_in(self, text: str) -> bool:
        forms = self.forms or f"(?i:{re.escape(self.name)}s?)"
        return bool(re.search(rf"(?<![\w-])(?:{forms})(?![\w-])", text))


GLOSSARY = {
    "Experiments": [
        Term("study", "A list of runs, with their settings and what to check their results against."),
        Term("manifest", "A YAML file that describes one model, method, dataset, prompt, recipe or study."),
        Term("run", "One model answering one dataset with one method."),
        Term("repeat", "The same run made again with other random seeds. Repeats are numbered from 0."),
        Term("method", "A way of deciding how much the model thinks, with its prompts and parameters."),
        Term(
            "strategy",
            "One of the paper's three ways to switch thinking: prompting, routing and speculation. "
            "In code, it is the Python function that carries a method out.",
            "strateg(?:y|ies)",
        ),
        Term(
            "baseline",
            "A method that uses one mode on every problem. Gains and savings are measured against one "
            "baseline, which is Full-Think unless the study names another.",
        ),
        Term(
            "mode",
            "How much a model is asked to think in one call: not at all, freely, at a level of effort, or "
            "within a budget of tokens.",
        ),
        Term(
            "decision",
            "What a method chose for one problem, such as the mode that its router picked.",
        ),
        Term(
            "escalated",
            "A speculative method first drafts an answer without thinking. It has escalated if it then "
            "distrusted the draft and answered again with thinking.",
            "escalate[sd]?",
        ),
        Term("role", "A part that one set of weights plays in a method, such as router or solver."),
        Term("recipe", "The settings and the data with which weights are trained."),
        Term(
            "SFT, DPO and GRPO",
            "The three ways of training: supervised fine-tuning, direct preference optimisation and group "
            "relative policy optimisation. A training-free method uses the model's weights as they are.",
            "SFT|DPO|GRPO|training-free",
        ),
        Term("external", "Said of a method from another paper, which HRBench compares with its own."),
        Term("sweep", "One method run at several values of a parameter. The report draws it as a curve."),
        Term(
            "basis",
            "Why the paper study has a run: the paper names it (paper), we inferred it from the paper's "
            "count of runs (inferred), or we added it to measure noise (calibration).",
        ),
        Term(
            "departure",
            "A known difference between this set-up and the authors'. A result is flagged, or marked †, if "
            "a departure changes what it means.",
            "departures?|flagged",
        ),
    ],
    "Measures": [
        Term("accuracy", "The percentage of problems that were answered correctly."),
        Term(
            "tokens",
            "The mean number of tokens generated for a problem, reasoning included, over all the calls that "
            "the study counts. Prompts are not counted.",
        ),
        Term("token reduction", "The percentage of the baseline's tokens that a method saves."),
        Term("accuracy gain", "A method's accuracy minus the baseline's, in percentage points."),
        Term("cut off", "Said of a reply that reached the limit on tokens before it ended."),
        Term("unanswered", "Said of a reply in which the grader found no answer. It counts as wrong."),
        Term("gold answer", "The right answer to a problem, as its dataset gives it."),
        Term("judge", "A language model that is asked to grade a reply which the rules did not accept."),
        Term(
            "interval",
            "The range of true values that is compatible with a result. Tables and plots give it at 95% "
            "confidence. In a claim, each end is at the level that the verdict asks of it.",
        ),
        Term(
            "level",
            "The chance of a wrong verdict that one test is allowed. A lower level gives a wider interval.",
            "look(?:'|&#39;)s level|levels that",
        ),
        Term(
            "Pareto front",
            "The methods that no other beats on accuracy or on tokens without being worse on the other.",
        ),
    ],
    "Checking results": [
        Term(
            "reference number",
            "A published or recorded value, such as an accuracy, that the results should reproduce.",
            "Numbers|[Rr]eference (?:number|value)s?",
        ),
        Term(
            "claim",
            "A statement about the results, written beforehand as comparisons with thresholds.",
        ),
        Term(
            "tolerance",
            "How far a result may lie from a reference number and still reproduce it. It is declared "
            "beforehand: by default 2 points, or 10% for tokens, plus the number's rounding.",
        ),
        Term(
            "noise",
            "How far a faithful rerun would lie from a reference number by chance alone, 19 times in 20.",
        ),
        Term(
            "scope",
            "What a verdict on a claim is about: problems like these (population), or the expected score "
            "on these very problems (benchmark).",
        ),
        Term(
            "partial",
            "Said of a run on only some of a dataset's problems. It can differ from a reference number, but "
            "cannot reproduce it.",
        ),
        Term(
            "failed",
            "Said of a problem or a run that ended in an error. It has no score, and never counts as wrong.",
        ),
        Term("stale", "Said of a run whose manifests, code or data have changed since it was made."),
        Term(
            "settle",
            "To generate answers in stages until a claim has a verdict, or a budget of tokens is spent.",
            "settl(?:e|ed|ing)",
        ),
        Term(
            "look",
            "A test of the claim that is being settled, made at the end of a stage.",
            "(?:this|each) look|Look",
        ),
        Term(
            "pass",
            "One answer to every problem in every run that a claim needs. A budget of 3x is three passes.",
            r"a pass|Passes|\d+x",
        ),
    ],
    "Verdicts": [
        Term("reproduced", "The result is within the tolerance of the reference number."),
        Term(
            "differs",
            "The result is outside the reference number's tolerance, by more than noise can explain.",
            r"differs|\d+ (?:numbers )?differ",
        ),
        Term(
            "holds",
            "The interval of every comparison that the claim needs lies wholly on the claimed side.",
            r"holds|\d+ hold",
        ),
        Term(
            "contradicted",
            "The interval of a comparison that the claim needs lies wholly on the other side, even after "
            "allowing for the number of comparisons made.",
        ),
        Term(
            "inconclusive",
            "The results cannot tell either way. More problems or more repeats may decide it.",
        ),
        Term("missing", "A run that the number or claim needs is absent, failed, incomplete or stale."),
        Term("undecidable", "No results could decide the claim as it is worded, so it fails nothing."),
    ],
    "Files and work": [
        Term(
            "store",
            "The folder that keeps every generated reply, grade and trained checkpoint, so that nothing is "
            "paid for twice. Studies share it.",
        ),
        Term("generation", "The model's reply to one request, as the store keeps it."),
        Term("results folder", "The folder with a study's tables, transcripts and report."),
        Term("transcript", "One answer's calls to the model, each with its prompt and reply."),
        Term("pack", "A results folder as one zip file, which someone else can verify."),
        Term("engine", "What generates replies: vLLM, Transformers or a hosted API."),
        Term("job", "One step of the workflow, such as grading one dataset."),
        Term("receipt", "A small file that says that a job has finished, and what it wrote."),
        Term("ledger", "The store's record of what finished runs cost, from which plans are estimated."),
    ],
}


class Definitions:
    """Hands out each term once, for the first text that uses it."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._left = list(terms)

    def first_used_in(self, html: str) -> list[Term]:
        """What a model or a prompt says is no use of a term."""
        text = re.sub(r"(?s)<pre.*?</pre>|<code.*?</code>|<[^>]*>", " ", html)
        found = [term for term in self._left if term.is_in(text)]
        self._left = [term for term in self._left if term not in found]
        return found


def terms() -> list[Term]:
    return [term for group in GLOSSARY.values() for term in group]


def to_markdown() -> str:
    lines = [
        "# Glossary",
        "",
        "These are the words that hrbench uses in a sense of its own. [The report](report.md) shows the same",
        "definitions where it first uses each word.",
        "",
        "<!-- From hrbench/report/glossary.py: python -m hrbench.report.glossary > docs/glossary.md -->",
    ]
    for title, group in GLOSSARY.items():
        lines += ["", f"## {title}", "", "| Word | Meaning |", "|---|---|"]
        lines += [f"| **{term.name}** | {term.meaning} |" for term in group]
    return "\n".join(lines)


if __name__ == "__main__":
    print(to_markdown())
