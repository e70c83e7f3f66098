"""An app's tools for a model that calls functions."""

import json
from collections.abc import Mapping
from typing import Any

from ._memory import AsyncMemory, Memory, new_key
from ._transport import TroddenError
from .types import Tool


def ready_tools(memory: Memory, app: str, search: str | None = None) -> list[Tool]:
    """It is an error if there are none, since a model would then make up its answer."""
    tools = [tool for tool in memory.tools(app, search=search) if tool["ready"]]
    if not tools:
        raise TroddenError("not_found", f'the app "{app}" has no ready tool', "`trodden tools` lists each app's tools and their problems")
    return tools


def instructions(tool: Tool) -> str:
    on_unknown = "If the status is `unknown`, tell the user, and don't do the task another way."
    return f"{tool['description']}\n{on_unknown}" if tool["writes"] else tool["description"]


class Toolbox:
    """The ready tools of an app, for one conversation. With `search`, only those that are nearest to its words.

    The model chooses a tool and its arguments, and never the address.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        app: str,
        *,
        url: str | None = None,
        username: str | None = None,
        check: str | None = None,
        search: str | None = None,
    ) -> None:
        self._memory = memory._memory if isinstance(memory, AsyncMemory) else memory
        self._place: dict[str, Any] = {"app": app, "url": url, "username": username, "check": check}
        self.tools = ready_tools(self._memory, app, search)
        # A call keeps its key until it has a result, so a model that tries again after a lost reply writes nothing twice.
        self._keys: dict[str, str] = {}

    def openai(self) -> list[Any]:
        """For `tools` of the Chat Completions API, which most providers speak."""
        return [{"type": "function", "function": {"name": tool["name"], "description": instructions(tool), "parameters": tool["parameters"]}} for tool in self.tools]

    def anthropic(self) -> list[Any]:
        """For `tools` of the Messages API."""
        return [{"name": tool["name"], "description": instructions(tool), "input_schema": tool["parameters"]} for tool in self.tools]

    def call(self, name: str, arguments: str | Mapping[str, Any]) -> str:
        """Makes the call that a model asked for, and gives the JSON text to send back. A failure is `{"error": …}`."""
        try:
            return json.dumps(self._call(name, arguments), ensure_ascii=False)
        except json.JSONDecodeError as error:
            return json.dumps({"error": f"the arguments are not JSON: {error}"})
        except TroddenError as error:
            return json.dumps({"error": str(error)}, ensure_ascii=False)

    def _call(self, name: str, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        tool = next((tool for tool in self.tools if tool["name"] == name), None)
        if tool is None:
            raise TroddenError("not_found", f'there is no tool "{name}"', f"the tools are {', '.join(tool['name'] for tool in self.tools)}")
        values = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        if not isinstance(values, Mapping):
            raise TroddenError("invalid", "the arguments are not an object", "give each by its name")
        request = repr((name, sorted(values.items())))
        result = self._memory.call(name, values, key=self._keys.setdefault(request, new_key()), by_model=True, **self._place)
        self._keys.pop(request, None)
        return {field: value for field, value in result.items() if field in tool["result"]["properties"]}
