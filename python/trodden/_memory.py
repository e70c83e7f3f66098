"""The operations, as methods."""

import asyncio
import builtins
import functools
import os
import uuid
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from ._transport import Http, Pipe
from .types import CallEntry, Evidence, Forgotten, Job, Learned, Mended, ProgramText, Recalled, Result, RunSummary, Step, Suggestion, Tool, Unresolved, View, Workflow, WorkflowDetails

P = ParamSpec("P")
R = TypeVar("R")


def new_key() -> str:
    return f"trodden-auto-{uuid.uuid4().hex}"


class Memory:
    """One tenant's memory. Threads may share it. A failure raises `TroddenError`.

    With `url`, it calls that server with `token`. Otherwise it starts a process of its own on `store`, with `secrets`
    by name and any more `flags` of `trodden serve`.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        tenant: str | None = None,
        secrets: Mapping[str, str] | None = None,
        flags: Sequence[str] = (),
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        if url and (store or tenant or secrets or flags):
            raise ValueError("a server has its own store, secrets and flags, and the token names the tenant")
        # Other users can read a process's arguments, and a store's address may hold a password.
        variables = {f"TRODDEN_SECRET_{name}": value for name, value in (secrets or {}).items()} | ({"TRODDEN_STORE": os.fspath(store)} if store else {})
        self._transport = Http(url, token) if url else Pipe([*flags, *([] if tenant is None else [f"--tenant={tenant}"])], variables)

    def _call(self, operation: str, /, **fields: Any) -> Any:
        return self._transport.call(operation, {name: value for name, value in fields.items() if value is not None})

    def learn(self, run: Mapping[str, Any]) -> Learned:
        """Learns one run in the run format."""
        return self._call("learn", **run)

    def recall(self, task: str, *, app: str | None = None, budget: int | None = None, page: str | None = None) -> Recalled:
        """The workflows and lessons for a task, as text for a prompt."""
        return self._call("recall", task=task, app=app, budget=budget, page=page)

    def next(self, task: str, page: Mapping[str, Any], steps: Sequence[Mapping[str, Any]] = (), *, app: str | None = None, precision: float | None = None) -> Suggestion:
        """The next step on a page, after the steps so far."""
        return self._call("next", task=task, page=page, steps=steps, app=app, precision=precision)

    def report(self, run: str, success: bool, evidence: Evidence, reason: str = "") -> RunSummary:
        """Says how a stored run really ended."""
        return self._call("report", run=run, success=success, evidence=evidence, reason=reason)

    def list(self, app: str | None = None) -> builtins.list[Workflow]:
        return self._call("list", app=app)["workflows"]

    def show(self, workflow: str) -> WorkflowDetails:
        return self._call("show", workflow=workflow)

    def forget(self, *, run: str | None = None, workflow: str | None = None, app: str | None = None) -> Forgotten:
        """Erases one of these, with all that was derived from it."""
        return self._call("forget", run=run, workflow=workflow, app=app)

    def run(
        self,
        task: str | None = None,
        *,
        url: str,
        app: str | None = None,
        workflow: str | None = None,
        values: Mapping[str, str] | None = None,
        key: str | None = None,
        check: str | None = None,
    ) -> Result:
        """Does a task from memory in a browser. Give a `key` if you may ever send the request again."""
        return self._call("run", task=task, url=url, app=app, workflow=workflow, values=values, key=new_key() if key is None else key, check=check)

    def tools(self, app: str | None = None, *, search: str | None = None) -> builtins.list[Tool]:
        """The learned tasks as typed functions; with `search`, the ready ones that are nearest to those words."""
        return self._call("tools", app=app, search=search)["tools"]

    def call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        url: str | None = None,
        app: str | None = None,
        key: str | None = None,
        username: str | None = None,
        check: str | None = None,
        new_options: bool = False,
        wording: str | None = None,
        route: Literal["page", "request"] | None = None,
        by_model: bool | None = None,
    ) -> Result:
        """Calls a tool in a browser. Give a `key` if you may ever send the request again, and `by_model` if a model chose the call."""
        options = {"url": url, "app": app, "username": username, "check": check, "new_options": new_options, "wording": wording, "route": route, "by_model": by_model}
        return self._call("call", tool=tool, arguments=dict(arguments or {}), key=new_key() if key is None else key, **options)

    def start(self, tool: str, arguments: Mapping[str, Any] | None = None, *, key: str | None = None, webhook: str | None = None, **options: Any) -> Job:
        """Leaves a call in the store for a server to make, and returns at once. `options` are those of `call`."""
        return self._call("start", tool=tool, arguments=dict(arguments or {}), key=new_key() if key is None else key, webhook=webhook, **options)

    def job(self, key: str) -> Job:
        """How a started call stands."""
        return self._call("job", key=key)

    def calls(self, app: str | None = None, *, count: int | None = None) -> builtins.list[CallEntry]:
        """The audit trail, newest first."""
        return self._call("calls", app=app, count=count)["calls"]

    def rename(self, tool: str, name: str, *, parameter: str | None = None, app: str | None = None) -> Tool:
        """Gives a tool, or one of its parameters, another name. Former names keep working."""
        return self._call("rename", tool=tool, name=name, parameter=parameter, app=app)

    def program(self, tool: str, *, app: str | None = None) -> ProgramText:
        """A tool's file, and where its last call stopped."""
        return self._call("program", tool=tool, app=app)

    def revise(self, tool: str, text: str, arguments: Mapping[str, Any] | None = None, *, url: str | None = None, app: str | None = None) -> Mended:
        """Puts a new version of a tool's file, which is kept only if it passes a rehearsal."""
        return self._call("revise", tool=tool, text=text, arguments=dict(arguments or {}), url=url, app=app)

    def rehearse(self, tool: str, arguments: Mapping[str, Any] | None = None, *, url: str | None = None, app: str | None = None) -> Result:
        """Calls a tool up to its first write, and sends nothing."""
        return self._call("rehearse", tool=tool, arguments=dict(arguments or {}), url=url, app=app)

    def adapt(self, tool: str, arguments: Mapping[str, Any], *, to: str, url: str, app: str | None = None, username: str | None = None) -> View:
        """Opens a session in which you do a tool's task on another app, with its write held."""
        return self._call("adapt", tool=tool, arguments=dict(arguments), to=to, url=url, app=app, username=username)

    def unresolved(self) -> builtins.list[Unresolved]:
        """The writes whose outcome is unknown."""
        return self._call("unresolved")["writes"]

    def resolve(self, key: str, *, written: bool) -> Unresolved:
        return self._call("resolve", key=key, written=written)

    def open(self, task: str, *, url: str, app: str | None = None, username: str | None = None, key: str | None = None, check: str | None = None) -> View:
        """Opens a browser whose steps you choose."""
        return self._call("open", task=task, url=url, app=app, username=username, key=key, check=check)

    def look(self, session: str, part: int | None = None) -> View:
        return self._call("look", session=session, part=part)

    def act(self, session: str, *steps: Step, workflow: str | None = None, values: Mapping[str, str] | None = None, key: str | None = None) -> View:
        return self._call("act", session=session, steps=steps, workflow=workflow, values=values, key=key)

    def finish(self, session: str, success: bool, *, answer: str | None = None, reason: str = "") -> Result:
        """Ends a session and stores its run."""
        return self._call("finish", session=session, success=success, answer=answer, reason=reason)

    def close(self) -> None:
        """Waits for the calls under way, and ends the process."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _awaitable(method: Callable[Concatenate[Memory, P], R]) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, R]]:
    async def call(self: "AsyncMemory", /, *arguments: P.args, **named: P.kwargs) -> R:
        return await asyncio.to_thread(method, self._memory, *arguments, **named)

    functools.update_wrapper(call, method)
    return call


class AsyncMemory:
    """`Memory` for asyncio, with the same arguments. A call that is cancelled still runs to its end."""

    def __init__(self, store: str | os.PathLike[str] | None = None, **options: Any) -> None:
        self._memory = Memory(store, **options)

    learn = _awaitable(Memory.learn)
    recall = _awaitable(Memory.recall)
    next = _awaitable(Memory.next)
    report = _awaitable(Memory.report)
    list = _awaitable(Memory.list)
    show = _awaitable(Memory.show)
    forget = _awaitable(Memory.forget)
    run = _awaitable(Memory.run)
    tools = _awaitable(Memory.tools)
    call = _awaitable(Memory.call)
    start = _awaitable(Memory.start)
    job = _awaitable(Memory.job)
    calls = _awaitable(Memory.calls)
    rename = _awaitable(Memory.rename)
    program = _awaitable(Memory.program)
    revise = _awaitable(Memory.revise)
    rehearse = _awaitable(Memory.rehearse)
    adapt = _awaitable(Memory.adapt)
    unresolved = _awaitable(Memory.unresolved)
    resolve = _awaitable(Memory.resolve)
    open = _awaitable(Memory.open)
    look = _awaitable(Memory.look)
    act = _awaitable(Memory.act)
    finish = _awaitable(Memory.finish)
    close = _awaitable(Memory.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
