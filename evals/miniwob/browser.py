"""The one browser in which examples are shown and calls are made, and which hears each episode's reward."""

import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import BrowserContext, ConsoleMessage, sync_playwright

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--window-size=1280,800"]
# What the benchmark's own `core.endEpisode` logs.
REWARD = re.compile(r"reward: \S+ \(raw: (\S+)\)")


class Browser:
    def __init__(self, context: BrowserContext, cdp: str, pages_port: int) -> None:
        self.page, self.cdp, self.pages_port = context.pages[0], cdp, pages_port
        self.rewards: list[float] = []
        self.page.set_default_timeout(15_000)
        context.on("console", self.hear)

    def hear(self, message: ConsoleMessage) -> None:
        if logged := REWARD.fullmatch(message.text):
            self.rewards.append(float(logged[1]))

    def address(self, task: str, seed: int) -> str:
        """A program keeps the path and the query at which its example began, so the seed is in the host. Any such host is loopback."""
        return f"http://seed-{seed}.localhost:{self.pages_port}/miniwob/{task}.html"

    def open(self, task: str, seed: int) -> str:
        """Begins an episode, and gives its sentence."""
        self.page.goto(self.address(task, seed))
        self.rewards.clear()
        return self.page.evaluate("core.getUtterance()")

    def leave(self) -> None:
        for page in self.page.context.pages[1:]:
            page.close()
        self.page.goto("about:blank")

    def reward(self) -> float | None:
        """Of the first episode that has ended in any tab since `open`, so that loading the page again gives no second try."""
        self.page.wait_for_timeout(200)
        return self.rewards[0] if self.rewards else None


@contextmanager
def launch(pages_port: int) -> Iterator[Browser]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program, flags = os.environ.get("CHROMIUM", "/usr/bin/chromium"), [*FLAGS, f"--remote-debugging-port={port}"]
    with sync_playwright() as playwright, playwright.chromium.launch_persistent_context("", executable_path=program, args=flags, no_viewport=True) as context:
        yield Browser(context, f"http://127.0.0.1:{port}", pages_port)
