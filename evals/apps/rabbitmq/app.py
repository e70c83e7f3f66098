"""RabbitMQ's management console: hash routes, folded sections, native confirmations, a refresh every five seconds."""

import base64
import json
import runpy
import secrets
import sys
import urllib.request
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent


def apps(launcher: Any) -> list[Any]:
    class RabbitMQ(launcher.App):
        database = None
        api_key = secrets.token_hex(16)

        def install(self) -> None:
            self.micromamba()

        def env(self) -> dict[str, object]:
            return {"APP_USER": self.user, "APP_PASSWORD": launcher.PASSWORD, "APP_API_KEY": self.api_key}

        def prepare(self) -> list[object]:
            return [sys.executable, "-B", HERE / "server.py", self.home, self.port]

        def seed_live(self) -> None:
            basic = base64.b64encode(f"{self.user}:{launcher.PASSWORD}".encode()).decode()
            headers = {"Authorization": f"Basic {basic}", "Content-Type": "application/json"}

            def post(path: str, body: object) -> None:
                launcher.HTTP.open(urllib.request.Request(f"{self.url}api/{path}", json.dumps(body).encode(), headers), timeout=120).close()

            runpy.run_path(str(HERE / "seed.py"))["seed"](post, self.user)

        def details(self) -> dict[str, object]:
            return {"api_key": self.api_key}

    return [RabbitMQ("rabbitmq", "message broker's management console", "rabbitmq-server=4.2.5", "erlang=27.3.4")]
