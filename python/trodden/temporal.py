"""Calls of tools as Temporal activities. It needs the package `temporalio`.

An activity's key is made of its workflow's run and its own id. Temporal keeps both when it retries the activity on any
worker, so a retry gets the first result, or goes on where that stopped, and writes nothing twice.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.exceptions import ApplicationError

from ._memory import AsyncMemory
from ._transport import TroddenError

ACTIVITY = "trodden_call"
HEARTBEAT_SECONDS = 2


@dataclass
class Call:
    """Temporal keeps it in its history, so it should hold no secret."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    app: str | None = None
    url: str | None = None
    username: str | None = None
    # Give one if a workflow may be reset or started again, and this call must still be made only once.
    key: str | None = None


async def call(request: Call, *, timeout: timedelta = timedelta(minutes=15), **options: Any) -> dict[str, Any]:
    """In a workflow: makes a call, and gives its result if that is `done`. `options` go to `execute_activity`."""
    options = {"start_to_close_timeout": timeout, "heartbeat_timeout": timedelta(seconds=5 * HEARTBEAT_SECONDS)} | options
    result: dict[str, Any] = await workflow.execute_activity(ACTIVITY, request, **options)
    return result


def _own_key() -> str:
    info = activity.info()
    return "temporal-" + hashlib.sha256(f"{info.workflow_run_id} {info.activity_id}".encode()).hexdigest()


def call_activity(memory: AsyncMemory) -> Callable[[Call], Awaitable[dict[str, Any]]]:
    """For a worker's `activities`.

    A call that isn't done fails with an `ApplicationError` whose type is its status, or the kind of its error. Temporal
    retries it only if the cause may pass by itself, or if it waits for a person's approval.
    """

    @activity.defn(name=ACTIVITY)
    async def make(request: Call) -> dict[str, Any]:
        key = request.key or _own_key()
        calling = asyncio.ensure_future(memory.call(request.tool, request.arguments, app=request.app, url=request.url, username=request.username, key=key))
        while not (await asyncio.wait([calling], timeout=HEARTBEAT_SECONDS))[0]:
            activity.heartbeat()
        try:
            # The page of a stop has no place in Temporal's history.
            result = {name: value for name, value in calling.result().items() if name != "page"}
        except TroddenError as error:
            raise ApplicationError(str(error), type=error.kind, non_retryable=error.kind not in ("busy", "unavailable")) from None
        if result["status"] != "done":
            may_pass = result["retryable"] or result.get("approval")
            raise ApplicationError(str(result["reason"]), result, type=str(result["status"]), non_retryable=not may_pass)
        return result

    return make
