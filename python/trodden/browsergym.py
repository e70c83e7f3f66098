"""Memory for any agent in a BrowserGym environment, such as WebArena or MiniWoB."""

import ast
from typing import Any, SupportsFloat

import gymnasium
from browsergym.utils.obs import flatten_axtree_to_str

from . import Memory
from ._words import guidance
from .types import Suggestion

__all__ = ["WithMemory"]

# Each of BrowserGym's functions as an action of the run format, with the parameters that name its element and its value.
_ACTIONS = {
    "click": ("click", "bid", None),
    "hover": ("hover", "bid", None),
    "check": ("check", "bid", None),
    "uncheck": ("uncheck", "bid", None),
    "fill": ("fill", "bid", "value"),
    "clear": ("fill", "bid", None),
    "select_option": ("select", "bid", "options"),
    "press": ("press", "bid", "key_comb"),
    "upload_file": ("upload", "bid", "file"),
    "keyboard_press": ("press", None, "key"),
    "goto": ("goto", None, "url"),
    "go_back": ("back", None, None),
    "send_msg_to_user": ("answer", None, "text"),
}


def _steps(code: str) -> list[dict[str, Any]]:
    """The calls in an action's text, which is read and never run."""
    try:
        calls = [line.value for line in ast.parse(code.strip()).body if isinstance(line, ast.Expr) and isinstance(line.value, ast.Call)]
        steps = []
        for call in calls:
            name = ast.unparse(call.func)
            action, element, value = _ACTIONS.get(name, (name, None, None))
            given = dict(zip(filter(None, (element, value)), call.args, strict=False)) | {keyword.arg or "": keyword.value for keyword in call.keywords}
            step = {"action": action, "value": "" if name == "clear" else None}
            for field, parameter in [("ref", element), ("value", value)]:
                if parameter:
                    literal = ast.literal_eval(given[parameter])
                    step[field] = ", ".join(literal) if isinstance(literal, list) else str(literal)
            steps.append(step)
        return [step for step in steps if step["action"] != "noop"] if steps else [{"action": "code"}]
    except (SyntaxError, ValueError, KeyError, TypeError):
        return [{"action": "code"}]


def _code(suggestion: Suggestion) -> str | None:
    """The suggested step as BrowserGym takes it. One with a secret is left to the agent."""
    action = "click" if suggestion["action"] in ("check", "uncheck") else suggestion["action"]
    for name, (own, element, value) in _ACTIONS.items():
        if own == action and bool(element) == bool(suggestion["ref"]) and "{secret:" not in (suggestion["value"] or ""):
            arguments = [given for parameter, given in [(element, suggestion["ref"]), (value, suggestion["value"] or "")] if parameter]
            return f"{name}({', '.join(map(repr, arguments))})"
    return None


class WithMemory(gymnasium.Wrapper):
    """Adds the recalled workflows, the suggested step and any advice to each observation's goal, where every agent reads
    them, and learns each episode with the benchmark's reward as a check.

    `info["trodden"]` is the suggestion, with `code` as an action for `step`. With `learns=False`, memory stays as it is.
    """

    def __init__(self, env: gymnasium.Env, memory: Memory, *, app: str | None = None, learns: bool = True) -> None:
        super().__init__(env)
        self._memory, self._app, self._learns = memory, app, learns
        self._run: dict[str, Any] = {}
        self._recalled = ""

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        task = "\n".join(part["text"] for part in observation["goal_object"] if part["type"] == "text")
        self._run = {"task": task, "app": self._app, "steps": []}
        self._recalled = self._memory.recall(task, app=self._app or observation["url"])["text"]
        self._see(observation)
        return self._advised(observation, info)

    def step(self, action: str) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, is_over, is_cut, info = self.env.step(action)
        for step in _steps(action):
            if step["action"] == "answer":
                self._run["answer"] = step["value"]
            else:
                self._run["steps"].append(step | {"page": self._run["final_page"], "error": observation["last_action_error"] or None, "by": "model"})
        self._see(observation)
        if not (is_over or is_cut):
            observation, info = self._advised(observation, info)
        elif self._learns:
            self._memory.learn(self._run | {"outcome": {"success": float(reward) >= 1, "evidence": "check"}})
        return observation, reward, is_over, is_cut, info

    def _see(self, observation: dict[str, Any]) -> None:
        title = observation["open_pages_titles"][int(observation["active_page_index"][0])]
        self._run["final_page"] = {"url": observation["url"], "title": title, "tree": flatten_axtree_to_str(observation["axtree_object"])}

    def _advised(self, observation: dict[str, Any], info: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        suggestion = self._memory.next(self._run["task"], self._run["final_page"], self._run["steps"], app=self._app)
        if text := f"{self._recalled}\n{guidance(suggestion, with_ref=True)}".strip():
            observation = observation | {"goal": f"{observation['goal']}\n\n{text}", "goal_object": (*observation["goal_object"], {"type": "text", "text": text})}
        return observation, info | {"trodden": {**suggestion, "code": _code(suggestion)}}
