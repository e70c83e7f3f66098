"""An MCP client that cancels, or times out and asks again; and a warm browser that must do what a cold one would."""

import asyncio
import threading
import time
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import serving, trodden
from mcp import Client
from test_mcp import started

from trodden import Memory

PAY = """tool = "pay"
app = "till"
[parameters.payee]
[reads.after]
request = "GET /paid"
rows = "li"
where = { text = "{payee}" }
[[steps]]
do = "fill"
on = [{ css = "[name=payee]" }]
value = "{payee}"
[[steps]]
do = "click"
on = [{ role = "button" }]
sends = ["write"]
[writes.write]
request = "POST /"
fields = { payee = "{payee}", last = "" }
[[proofs]]
read = "after"
rows = "more"
"""
# The page remembers the last payee, and sends it along.
FORM = """<form method=post onsubmit="localStorage.last = payee.value"><input name=payee><input name=last><button>Pay</button></form>
<script>document.forms[0].last.value = localStorage.last ?? ""</script>"""


@pytest.fixture
def till():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.command + self.path)
            if self.command == "POST":
                server.paid.append(self.rfile.read(int(self.headers["Content-Length"])).decode().split("&")[0].removeprefix("payee="))
            time.sleep(server.delays.get(self.command + self.path, 0))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(("".join(f"<li>{name}" for name in server.paid) if self.path == "/paid" else FORM).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.paid, server.asked, server.delays = f"http://127.0.0.1:{server.server_port}/", [], [], {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path("pay.toml").write_text(PAY)
        trodden("learn", "pay.toml")
        yield server
        server.shutdown()


@pytest.mark.parametrize(("mode", "is_http"), [("auto", False), ("auto", True), ("legacy", True)])
def test_a_cancelled_call_writes_nothing_and_a_retry_gets_the_first_result(till, mode, is_http):
    async def cancel_at(client, request, payee):
        till.delays, till.asked = {request: 3}, []
        pending = asyncio.ensure_future(client.call_tool("pay", {"payee": payee}))
        while request not in till.asked:
            assert not pending.done(), pending.result()
            await asyncio.sleep(0.05)
        pending.cancel()
        await asyncio.wait([pending])

    async def work(place):
        async with Client(place, mode=mode) as client:
            await cancel_at(client, "GET/", "Ann")
            await asyncio.sleep(5)
            await cancel_at(client, "POST/", "Bo")
            again = await client.call_tool("pay", {"payee": "Bo"})
            assert (again.structured_content["status"], till.paid) == ("done", ["Bo"])

            beats = []

            async def hear(progress, *_):
                beats.append(progress)

            await client.call_tool("pay", {"payee": "Bo"}, progress_callback=hear)
            assert beats and till.paid == ["Bo", "Bo"]

    with serving("--allow-origin", till.url) if is_http else nullcontext() as server:
        asyncio.run(work(server.url + "/mcp" if is_http else started("--allow-origin", till.url)))


def test_what_one_call_has_stored_in_the_browser_does_not_reach_the_next(till):
    with serving("--allow-origin", till.url) as server:
        results = [Memory(url=server.url).call("pay", {"payee": name}, key=name) for name in ("Ann", "Bo")]
        assert [result["status"] for result in results] == ["done", "done"]
        assert not any("put last back" in step["step"] for step in results[1]["taken"])
        assert "trodden_browsers_idle 1" in server.send("/metrics")[1]
