"""Memory for an agent of browser-use 0.13 or 1.0. Its steps are observed in its browser, so both versions teach the same."""

import asyncio
import copy
import inspect
import logging
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from typing import Any

from . import AsyncMemory, Memory, Toolbox, TroddenError
from ._toolbox import instructions
from ._words import guidance
from .types import Tool

__all__ = ["add_tools", "run_with_memory"]

_log = logging.getLogger("trodden")


@contextmanager
def _optional(purpose: str) -> Iterator[None]:
    try:
        yield
    except TroddenError as error:
        _log.warning("Trodden could not %s: %s", purpose, error)


def _secrets(sensitive: Mapping[str, Any] | None) -> list[tuple[str, str]]:
    """browser-use takes them by name, or by site and then by name."""
    return [pair for name, value in (sensitive or {}).items() for pair in (value.items() if isinstance(value, dict) else [(name, value)])]


def _headers(browser: Any) -> list[tuple[str, str]]:
    """Those with which the agent connects to a hosted browser."""
    return list((getattr(getattr(browser, "browser_profile", browser), "headers", None) or {}).items())


class _Watch:
    def __init__(self, memory: Memory, agent: Any, app: str | None) -> None:
        self.memory, self.agent, self.app = memory, agent, app
        self.task: str = agent.task
        self.secrets = _secrets(agent.sensitive_data)
        self.session: str | None = None
        self.has_begun = False

    async def begin(self, cdp: str | None, browser: Any) -> str:
        """Gives the recalled text."""
        self.has_begun, recalled = True, ""
        with _optional("recall"):
            address = re.search(r"https?://[^\s\"']+", self.task)
            recalled = (await asyncio.to_thread(self.memory.recall, self.task, app=self.app or (address and address[0])))["text"]
        with _optional("record"):
            if not cdp:
                raise TroddenError("invalid", "the agent's browser has no DevTools address", "give it Browser(cdp_url=...)")
            fields = {"task": self.task, "app": self.app, "cdp": cdp, "headers": _headers(browser), "secrets": self.secrets}
            self.session = (await asyncio.to_thread(self.memory._call, "watch", **fields))["session"]
        return recalled

    async def before_step(self, agent: Any) -> None:
        from browser_use.agent.views import ActionResult

        texts = [] if self.has_begun else [await self.begin(agent.browser_session.cdp_url, agent.browser_session)]
        notes = [ActionResult(long_term_memory=text) for text in texts if text]
        with _optional("suggest a step"):
            said = self.session and guidance((await asyncio.to_thread(self.memory.look, self.session))["suggestion"], with_ref=False)
            notes += [ActionResult(extracted_content=said, include_extracted_content_only_once=True)] if said else []
        # The agent reads its last result to tell whether it is done or has failed.
        agent.state.last_result = notes + (agent.state.last_result or []) or None

    async def finish(self, history: Any, check: Callable[[], bool | Awaitable[bool]] | None) -> None:
        if not self.session:
            return
        with _optional("learn"):
            answer = history.final_result() if history is not None else None
            # Without its judge, version 1.0 doesn't say whether it succeeded.
            claim = history is not None and history.is_done() and history.is_successful()
            result = await asyncio.to_thread(self.memory.finish, self.session, claim is True, answer=answer)
            # A goal may have been met before, so a check doesn't make a route of steps that the agent itself gave up on.
            if result["run"] and check and claim is not False:
                verdict = check()
                await asyncio.to_thread(self.memory.report, result["run"], bool(await verdict if inspect.isawaitable(verdict) else verdict), "check")


async def run_with_memory(
    agent: Any,
    memory: Memory | AsyncMemory | None = None,
    *,
    app: str | None = None,
    check: Callable[[], bool | Awaitable[bool]] | None = None,
    **options: Any,
) -> Any:
    """`agent.run(**options)` with memory: the agent is told what is known of its task, and its run is learned.

    `check` looks at the app's records afterwards. Without it, what is learned is unconfirmed. If memory fails, the agent
    goes on, and the logger `trodden` says why.
    """
    async with AsyncExitStack() as stack:
        own = memory._memory if isinstance(memory, AsyncMemory) else memory or stack.enter_context(Memory())
        watch, history = _Watch(own, agent, app), None
        if "on_step_start" in inspect.signature(agent.run).parameters:
            theirs = options.get("on_step_start")

            async def before_step(agent: Any) -> None:
                await watch.before_step(agent)
                if theirs:
                    await theirs(agent)

            options["on_step_start"] = before_step
        else:
            # Version 1.0 has no hooks, and says the address of a browser that it launched only to its own helper.
            if not agent.browser.cdp_url:
                await agent.browser.start()
            recalled = await watch.begin(agent.browser.cdp_url or (getattr(agent.browser, "_daemon_env", None) or {}).get("BU_CDP_WS"), agent.browser)
            agent.extend_system_message = f"{agent.extend_system_message}\n\n{recalled}".strip()
        try:
            history = await agent.run(**options)
        finally:
            await watch.finish(history, check)
        return history


def add_tools(tools: Any, toolbox: Toolbox) -> Any:
    """Adds a toolbox's tools to browser-use's `Tools`, and returns those. Each name begins with `trodden_`, so it hides no built-in action."""
    for tool in toolbox.tools:
        _add_tool(tools, toolbox, tool)
    return tools


def _add_tool(tools: Any, toolbox: Toolbox, tool: Tool) -> None:
    from pydantic import BaseModel

    class Arguments(BaseModel, extra="allow"):
        """Shows the tool's own schema to the model. Trodden checks the values."""

        @classmethod
        def __get_pydantic_json_schema__(cls, *_: Any) -> dict[str, Any]:
            # browser-use may mark every parameter as required, so an optional one must take null.
            schema = copy.deepcopy(tool["parameters"])
            for name in schema["properties"].keys() - schema["required"]:
                schema["properties"][name] = {"anyOf": [schema["properties"][name], {"type": "null"}]}
            return schema

    async def action(params: Arguments) -> str:
        return await asyncio.to_thread(toolbox.call, tool["name"], params.model_dump())

    action.__name__ = f"trodden_{tool['name']}"
    tools.action(instructions(tool), param_model=Arguments)(action)
