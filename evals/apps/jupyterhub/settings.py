"""The hub, its proxy and the users' servers, all on loopback and under the app's data folder."""

import os
import socket
from typing import Any

from jupyterhub.auth import Authenticator

HOST = "127.0.0.1"
ADMIN = os.environ["APP_USER"]


class AdminOnly(Authenticator):
    async def authenticate(self, handler: Any, data: dict[str, str]) -> str | None:
        return ADMIN if (data["username"], data["password"]) == (ADMIN, os.environ["APP_PASSWORD"]) else None


with socket.create_server((HOST, 0)) as probe:
    proxy_port = probe.getsockname()[1]

c = globals()["get_config"]()
c.JupyterHub.bind_url = f"http://{HOST}:{os.environ['APP_PORT']}"
c.JupyterHub.hub_bind_url = f"http://{HOST}:{os.environ['APP_HUB_PORT']}"
c.ConfigurableHTTPProxy.api_url = f"http://{HOST}:{proxy_port}"
c.JupyterHub.authenticator_class = AdminOnly
c.Authenticator.admin_users = {ADMIN}
c.Authenticator.allow_all = True
c.JupyterHub.default_url = "/hub/home"
c.JupyterHub.services = [{"name": "seed", "api_token": os.environ["APP_TOKEN"]}]
c.JupyterHub.load_roles = [{"name": "admin", "services": ["seed"]}]

c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = f"{os.environ['APP_DATA']}/homes/{{username}}"
c.Spawner.ip = HOST
c.Spawner.env_keep = ["PATH", "LANG"]
c.Spawner.http_timeout = 120
c.Spawner.args = ["--ServerApp.terminals_enabled=False", *["--allow-root"] * (os.geteuid() == 0)]
