"""Unleash 6.10, a feature-flag console in React, on a PostgreSQL server of its own: 66 flags and 15 users."""

import re
import shlex
import shutil
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
POSTGRES = Path("/usr/lib/postgresql/15/bin")
# Runs "$@" beside PostgreSQL. The shell outlives both, so that `stop` waits for the database to shut down.
WITH_DATABASE = f"""trap : TERM; $AS_OWNER {POSTGRES}/postgres -D cluster -k "$DATABASE_HOST" -h "" -F & database=$!
until {POSTGRES}/pg_isready -q -h "$DATABASE_HOST" -U postgres; do kill -0 $database || exit 1; sleep 0.1; done
"$@"; status=$?; kill -INT $database; wait; exit $status"""


def apps(launcher: Any) -> list[Any]:
    as_owner = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if launcher.IS_ROOT else []

    class Unleash(launcher.App):  # type: ignore[name-defined]
        files, database = FILES, None

        def env(self) -> dict[str, object]:
            return {
                "AS_OWNER": " ".join(as_owner), "NODE_ENV": "production", "NODE_PATH": self.home / "node_modules",
                "HTTP_HOST": launcher.HOST, "HTTP_PORT": self.port, "UNLEASH_URL": self.url.rstrip("/"),
                "DATABASE_HOST": self.data / "cluster", "DATABASE_NAME": "postgres", "DATABASE_USERNAME": "postgres", "DATABASE_SSL": "false",
                "UNLEASH_DEFAULT_ADMIN_USERNAME": self.user, "UNLEASH_DEFAULT_ADMIN_PASSWORD": launcher.PASSWORD,
                "CHECK_VERSION": "false", "SEND_TELEMETRY": "false", "SIMPLE_LOGIN_LIMIT_PER_MINUTE": 1000, "MAX_PARALLEL_SESSIONS": 1000,
            }

        def hand_over_cluster(self) -> None:
            if launcher.IS_ROOT:
                launcher.run("chown", "-R", "nobody", self.data / "cluster")

        def node(self, script: Path) -> list[object]:
            return ["sh", "-c", WITH_DATABASE, "sh", shutil.which("node"), script]

        def install(self) -> None:
            if not POSTGRES.exists():
                raise launcher.Failure("first run: sudo apt-get install postgresql-15")
            launcher.run("npm", "install", "--prefix", self.home, "--ignore-scripts", "--prefer-offline", *self.packages)
            # The pages would fetch their fonts from Google and their avatars from Gravatar.
            server = self.home / "node_modules/unleash-server"
            page, avatars = server / "frontend/build/index.html", server / "dist/lib/util/generateImageUrl.js"
            for name in ("outlined.css", "material-symbols-outlined.woff2"):
                shutil.copy(self.home / "node_modules/material-symbols" / name, page.parent)
            offline = re.sub(r"<link[^>]*https://fonts[^>]*>", "", page.read_text())
            page.write_text(offline.replace("</head>", '<link rel="stylesheet" href="/outlined.css"></head>'))
            avatars.write_text(avatars.read_text().replace("https://gravatar.com/avatar", "/logo-filled.png?"))
            (self.data / "cluster").mkdir()
            self.hand_over_cluster()
            self.call(*as_owner, POSTGRES / "initdb", "--no-sync", "--encoding=UTF8", "--username=postgres", "--auth=trust", "cluster")
            self.port = launcher.free_port(0)
            self.call(*self.node(FILES / "seed.cjs"))
            shutil.copytree(self.data / "cluster", self.home / "cluster")

        def prepare(self) -> list[object]:
            shutil.copytree(self.home / "cluster", self.data / "cluster")
            self.hand_over_cluster()
            return self.node(self.home / "node_modules/unleash-server/dist/server.js")

        def details(self) -> dict[str, object]:
            return {"records": shlex.join(map(str, [POSTGRES / "psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-h", self.data / "cluster", "-U", "postgres",
                                                    "-f", FILES / "records.sql"]))}

    return [Unleash("unleash", "feature flags in a React app", "unleash-server@6.10.1", "material-symbols@0.50.0")]
