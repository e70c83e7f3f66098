"""JupyterHub: a React admin page with paged users and groups, beside a token page that the server renders."""

import json
import os
import runpy
import secrets
import shutil
import urllib.request
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
PROXY = "configurable-http-proxy@5.3.0"


def apps(launcher: Any) -> list[Any]:
    class JupyterHub(launcher.App):
        database, path = "jupyterhub.sqlite", "/hub/home"
        token = secrets.token_hex(16)
        hub_port, seeded = 0, False

        @property
        def url(self) -> str:
            """The proxy answers 404 while the hub starts, which the launcher takes for a failure. So it waits on the hub itself."""
            return super().url if self.seeded else f"http://{launcher.HOST}:{self.hub_port}/hub/health"

        def install(self) -> None:
            super().install()
            launcher.run("npm", "install", "--prefix", self.home, "--ignore-scripts", "--no-audit", "--no-fund", PROXY)

        def env(self) -> dict[str, object]:
            if not (node := shutil.which("node")):
                raise launcher.Failure("jupyterhub needs Node.js for its proxy")
            folders = [self.home / "bin", self.home / "node_modules/.bin", Path(node).parent, os.defpath]
            return {"PATH": os.pathsep.join(map(str, folders)), "APP_PORT": self.port, "APP_HUB_PORT": self.hub_port, "APP_USER": self.user,
                    "APP_PASSWORD": launcher.PASSWORD, "APP_TOKEN": self.token}

        def prepare(self) -> list[object]:
            self.hub_port = launcher.free_port(0)
            return [self.home / "bin/jupyterhub", "--config", HERE / "settings.py"]

        def seed_live(self) -> None:
            def api(method: str, path: str, body: object = None) -> Any:
                content = None if body is None else json.dumps(body).encode()
                request = urllib.request.Request(f"http://{launcher.HOST}:{self.hub_port}/hub/api/{path}", content, {"Authorization": f"token {self.token}"}, method=method)
                with launcher.HTTP.open(request, timeout=120) as response:
                    return json.loads(response.read() or "null")

            runpy.run_path(str(HERE / "seed.py"))["seed"](api, self.user)
            self.seeded = True

    # In 5.5.4 and 6.1.1, editing a user without renaming them erases their name, which breaks the admin page.
    return [JupyterHub("jupyterhub", "notebook hub with a React admin page", "jupyterhub==5.4.3", "jupyter-server==2.21.3")]
