"""An engine that follows a script, behind the real model handle. One character is one token."""

from dataclasses import dataclass, field
from datetime import date
from types import SimpleNamespace

from hrbench.engines.request import Sampling, Source
from hrbench.engines.vocabulary import Vocabulary
from hrbench.models.binding import Binding
from hrbench.models.files import ModelFiles
from hrbench.models.handle import Model
from hrbench.models.prompts import Prompt, Question
from hrbench.models.spec import BudgetSpec, Markers, ModelSpec
from hrbench.models.template import ChatTemplate

END = "\x03"
QUESTION = Question("What is 2+2?", "math")
MODES = {"think": {"enable_thinking": True}, "no_think": {"enable_thinking": False}}
HEADER = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
OPENING_TEMPLATE = HEADER + "<think>{% if not enable_thinking %}</think>{% endif %}"
SILENT_TEMPLATE = HEADER + "{% if not enable_thinking %}<think></think>{% endif %}"


class Characters:
    decoder = None

    def encode(self, text, add_special_tokens):
        return SimpleNamespace(ids=[ord(character) for character in text])

    def decode(self, ids, skip_special_tokens):
        return "".join(map(chr, ids))


VOCABULARY = Vocabulary(Characters(), frozenset({ord(END)}))


@dataclass
class Says:
    """What the model would write if nothing stopped it. Scores that are not given are 0."""

    text: str
    entropies: list = field(default_factory=list)
    logprobs: list = field(default_factory=list)


class ScriptedEngine:
    """`script` is a list of texts or `Says`, used in turn, or a function of the prompt and the request."""

    def __init__(self, script):
        self.script = script if callable(script) else list(script)
        self.requests = []
        self.prompts = []

    async def generate(self, request):
        prompt = VOCABULARY.decode(request.prompt)
        self.requests.append(request)
        self.prompts.append(prompt)
        says = self.script(prompt, request) if callable(self.script) else self.script.pop(0)
        says = Says(says) if isinstance(says, str) else says
        text = (says.text + END)[: request.sampling.max_tokens]
        stops = [text.index(stop) + len(stop) for stop in request.stop if stop in text]
        text = text[: min(stops, default=None)]

        def scores(given):
            return (given + [0.0] * len(text))[: len(text)] if request.scored else None

        return VOCABULARY.generation(
            VOCABULARY.encode(text),
            capped=not stops,
            entropies=scores(says.entropies),
            logprobs=scores(says.logprobs),
        )


def scripted_binding(engine, *, max_tokens=1000, template=OPENING_TEMPLATE, adapter=None, **spec):
    settings = {
        "budget": BudgetSpec(enforce=True),
        "markers": Markers(closing="</think>"),
        "modes": MODES,
    } | spec
    model = ModelSpec("scripted", "Scripted", aliases={"adaptive": "think"}, **settings)
    files = ModelFiles(
        "scripted", None, VOCABULARY, ChatTemplate(template, {}, date(2026, 1, 15), "scripted")
    )
    source = Source("scripted", "scripted", "float32", adapter)
    prompts = Prompt("plain", "{{ problem }}"), Prompt("instruction", "Box it.")
    return Binding(model, files, source, engine, Sampling(max_tokens=max_tokens), *prompts)


def scripted_model(script, *, calls=None, **settings):
    """A handle, its engine and the list of its charged calls. Two roles share one list."""
    engine, calls = ScriptedEngine(script), [] if calls is None else calls
    return Model(scripted_binding(engine, **settings), calls), engine, calls
