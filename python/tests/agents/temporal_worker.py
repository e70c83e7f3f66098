"""A Temporal worker whose one workflow adds clients. It takes the addresses of Temporal and of Trodden."""

import asyncio
import sys

from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from trodden import AsyncMemory
    from trodden.temporal import Call, call, call_activity


@workflow.defn
class AddClients:
    @workflow.run
    async def run(self, names: list[str], url: str) -> list[str]:
        return [(await call(Call("add_client", {"name": name, "plan": "Free"}, app="office", url=url)))["record"]["number"] for name in names]


async def work(temporal, trodden):
    async with AsyncMemory(url=trodden) as memory:
        await Worker(await Client.connect(temporal), task_queue="office", workflows=[AddClients], activities=[call_activity(memory)]).run()


if __name__ == "__main__":
    asyncio.run(work(*sys.argv[1:]))
