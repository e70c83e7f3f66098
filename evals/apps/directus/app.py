"""Directus, a Vue single-page app over a JSON API, set up as a helpdesk."""

import json
import os
import runpy
import secrets
import shutil
import sqlite3
import urllib.request
from contextlib import closing
from pathlib import Path
from typing import Any


def apps(launcher: Any) -> list[Any]:
    class Directus(launcher.App):  # type: ignore[name-defined]
        files, path = Path(__file__).parent, "/admin/"
        user = "admin@example.com"

        def env(self) -> dict[str, Any]:
            return {
                "HOST": launcher.HOST, "PORT": self.port or 0, "PUBLIC_URL": "/", "SECRET": secrets.token_hex(32),
                "DB_CLIENT": "sqlite3", "DB_FILENAME": self.data / self.database,
                "ADMIN_EMAIL": self.user, "ADMIN_PASSWORD": launcher.PASSWORD,
                "TELEMETRY": "false", "AI_ENABLED": "false", "PRESSURE_LIMITER_ENABLED": "false",
                "MARKETPLACE_REGISTRY": f"http://{launcher.HOST}:{self.port or 0}", "LOG_STYLE": "raw",
            }

        def command(self, name: str) -> list[Any]:
            """The API's own entry point: the `directus` wrapper would check for updates."""
            for folder in ("uploads", "extensions"):
                (self.data / folder).mkdir(exist_ok=True)
            return [self.home / "bin/node", self.home / "site/node_modules/@directus/api/dist/cli/run.js", name]

        def install(self) -> None:
            self.micromamba()
            site = self.home / "site"
            site.mkdir()
            shutil.copy(self.files / "package.json", site)
            env = {**os.environ, "PATH": f"{self.home / 'bin'}{os.pathsep}{os.environ['PATH']}", "CXXFLAGS": "-O0"}
            launcher.run("npm", "install", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", cwd=site, env=env)
            # The one module without a prebuilt binary: four small files, linked to conda-forge's SQLite.
            gyp = self.home / "lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js"
            launcher.run("node", gyp, "rebuild", f"--nodedir={self.home}", f"--sqlite={self.home}",
                         cwd=site / "node_modules/sqlite3", env=env)
            self.call(*self.command("bootstrap"))
            shutil.copy(self.data / self.database, self.home)

        def prepare(self) -> list[Any]:
            shutil.copy(self.home / self.database, self.data)
            with closing(sqlite3.connect(self.data / self.database)) as database, database:
                # Naming an owner here, not through the API, ends the licence dialog and reports to nobody.
                database.execute("delete from directus_settings")
                database.execute("insert into directus_settings (id, project_name, project_owner, project_usage) "
                                 "values (1, 'Acme Helpdesk', ?, 'personal')", [self.user])
                # Directus remembers a user's last page and search. Forget both at sign-in, so that cases are independent.
                database.execute("create trigger same_start after insert on directus_activity when new.action = 'login' begin "
                                 "update directus_users set last_page = null; delete from directus_presets where user is not null; end")
            return self.command("start")

        def seed_live(self) -> None:
            headers = {"Content-Type": "application/json"}

            def post(path: str, body: Any) -> Any:
                request = urllib.request.Request(f"http://{launcher.HOST}:{self.port}/{path}", json.dumps(body).encode(), headers)
                with launcher.HTTP.open(request, timeout=120) as response:
                    return json.loads(response.read() or "{}").get("data")

            token = post("auth/login", {"email": self.user, "password": launcher.PASSWORD})["access_token"]
            headers["Authorization"] = f"Bearer {token}"
            runpy.run_path(str(self.files / "seed.py"))["seed"](post)

    return [Directus("directus", "helpdesk in a Vue single-page app", "nodejs=22.22.3", "libsqlite=3")]
