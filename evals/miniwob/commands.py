"""Runs `trodden record` and `trodden call` in the evaluation's browser."""

import json
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from browser import Browser
from sentences import Call

LIMIT_SECONDS = 90
# No page waits for a server, so more would only make each miss slower.
PATIENCE_SECONDS = 5


class Reply(NamedTuple):
    status: str
    reason: str


def settings(call: Call) -> list[str]:
    pairs = [(name, item) for name, value in call.arguments.items() for item in (value if isinstance(value, list) else [value])]
    return [f"--set={name}={item}" for name, item in pairs]


class Trodden(NamedTuple):
    program: str
    browser: Browser
    store: Path

    def command(self, *words: str | Path) -> list[str | Path]:
        return [self.program, *words, "--app", "miniwob", "--store", self.store]

    def record(self, call: Call, show: Callable[[], bool], example: Path) -> str:
        """Records what `show` does, which tells whether it succeeded. Gives what the command printed."""
        with tempfile.TemporaryDirectory() as scratch, open(log := Path(scratch, "log"), "w") as output:
            succeeded = Path(scratch, "succeeded")
            options: list[str | Path] = ["--cdp", self.browser.cdp, "--check", f"test -e {shlex.quote(str(succeeded))}", "--save-example", example]
            recorder = subprocess.Popen(self.command("record", "--tool", call.tool, *settings(call), *options), stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            try:
                deadline = time.monotonic() + LIMIT_SECONDS
                while "Recording" not in log.read_text() and recorder.poll() is None and time.monotonic() < deadline:
                    time.sleep(0.05)
                if show():
                    succeeded.touch()
                recorder.terminate()
                with suppress(subprocess.TimeoutExpired):
                    recorder.wait(LIMIT_SECONDS)
            finally:
                recorder.kill()
                recorder.wait()
            return log.read_text()

    def show(self, tool: str) -> str:
        return subprocess.run(self.command("show", tool), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

    def call(self, call: Call, address: str) -> Reply:
        command = self.command("call", call.tool, *settings(call), "--url", address, "--cdp", self.browser.cdp, "--timeout", str(PATIENCE_SECONDS), "--json")
        try:
            ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            return Reply("timeout", f"no reply in {LIMIT_SECONDS} s")
        with suppress(ValueError, KeyError):
            reply = json.loads(ran.stdout)
            return Reply(reply["status"], reply.get("reason") or "")
        return Reply("refused" if ran.returncode in (1, 2) else "crashed", " ".join((ran.stderr or ran.stdout).split())[:400])
