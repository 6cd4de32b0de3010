"""The prompts of the model's manifest, which are the ones it is trained to follow."""

import re
from pathlib import Path

from jinja2 import StrictUndefined, Template
from ruamel.yaml import YAML

from tools.miniature.tokenizer import CHAT_TEMPLATE


class Prompts:
    def __init__(self, manifest: Path) -> None:
        sources = {
            name: {role: prompt[role] for role in ("system", "user") if role in prompt}
            for name, prompt in YAML(typ="safe").load(manifest)["prompts"].items()
        }
        texts = [text for prompt in sources.values() for text in prompt.values()]
        self.phrases = {phrase for text in texts for phrase in re.split(r"\{\{.*?\}\}", text) if phrase}
        self._chat: Template = Template(CHAT_TEMPLATE)
        self._templates = {
            name: {role: Template(text, undefined=StrictUndefined) for role, text in prompt.items()}
            for name, prompt in sources.items()
        }

    def render(self, name: str, *, think: bool, **fields: object) -> str:
        messages = [
            {"role": role, "content": template.render(fields)}
            for role, template in self._templates[name].items()
        ]
        return self._chat.render(messages=messages, add_generation_prompt=True, enable_thinking=think)
