"""From a task's sentence to a typed call."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

Arguments = dict[str, str | list[str]]

# Lists become lists, and dates and times are given as in ISO 8601. Any other value is passed as the sentence has it.
TYPED: dict[str, Callable[[str], str | list[str]]] = {
    "labels": lambda text: text.split(", "),
    "items": lambda text: text.split(", "),
    "path": lambda text: text.split(">"),
    "date": lambda text: datetime.strptime(text, "%m/%d/%Y").strftime("%Y-%m-%d"),
    "time": lambda text: datetime.strptime(text, "%I:%M %p").strftime("%H:%M"),
}


class Form(NamedTuple):
    """One wording of a task. In `pattern`, `{name}` is an argument, and the rest is a regular expression. The tool is named after the script."""

    pattern: str
    script: Callable[..., None]

    def arguments(self, sentence: str) -> Arguments | None:
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>.+?)", self.pattern), sentence)
        if not found:
            return None
        return {name: TYPED.get(name, str)(text) for name, text in found.groupdict().items()}


class Call(NamedTuple):
    form: Form
    arguments: Arguments

    @property
    def tool(self) -> str:
        return self.form.script.__name__


def call_of(forms: list[Form], sentence: str) -> Call:
    """By the first form that fits."""
    for form in forms:
        if (arguments := form.arguments(sentence)) is not None:
            return Call(form, arguments)
    raise ValueError(f"no pattern fits {sentence!r}")
