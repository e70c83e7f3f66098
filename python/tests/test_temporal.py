"""Calls as activities of Temporal's own development server."""

import asyncio
import os
import shutil
import subprocess
import sys

from conftest import ROOT, serving
from temporalio.testing import WorkflowEnvironment


def test_a_workflow_whose_worker_is_killed_makes_each_call_once(office):
    async def work(server):
        # Without a program of that name, the package fetches its maker's own.
        program = shutil.which("temporal", path=f"{ROOT}/target/temporal/bin{os.pathsep}{os.environ['PATH']}")
        async with await WorkflowEnvironment.start_local(dev_server_existing_path=program) as temporal:

            def worker():
                script = ROOT / "python/tests/agents/temporal_worker.py"
                return subprocess.Popen([sys.executable, script, temporal.client.service_client.config.target_host, server.url], env=os.environ | {"PYTHONPATH": str(ROOT / "python")})

            first = worker()
            office.on_write = lambda: len(office.writes) == 2 and first.kill()
            flow = await temporal.client.start_workflow("AddClients", args=[["Elm", "Fir", "Oak"], office.url], id="clients", task_queue="office")
            assert await asyncio.to_thread(first.wait, 120) < 0
            second = worker()
            try:
                return await asyncio.wait_for(flow.result(), 120)
            finally:
                second.kill()

    with serving("--allow-origin", office.url) as server:
        numbers = asyncio.run(work(server))
    assert [office.records["clients"][int(number)]["name"] for number in numbers] == ["Elm", "Fir", "Oak"] and len(office.writes) == 3
