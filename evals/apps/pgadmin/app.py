"""pgAdmin 4 in server mode, with one registered PostgreSQL server of its own: 40 roles, 8 databases and a shop's tables."""

import json
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
POSTGRES = Path("/usr/lib/postgresql/15/bin")
# Runs "$@" beside PostgreSQL. The shell outlives both, so that `stop` waits for the database to shut down.
WITH_DATABASE = f"""trap : TERM; $AS_OWNER {POSTGRES}/postgres -D cluster -k "$APP_DATA/cluster" -h "" -F & database=$!
until {POSTGRES}/pg_isready -q -h "$APP_DATA/cluster" -U postgres; do kill -0 $database || exit 1; sleep 0.1; done
"$@"; status=$?; kill -INT $database; wait; exit $status"""
# pgAdmin remembers a user's open tree and panels. It forgets them here, so that cases are independent.
FORGET = "create trigger same_start after insert on setting begin delete from setting; end"


def apps(launcher: Any) -> list[Any]:
    as_owner = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if launcher.IS_ROOT else []

    class PgAdmin(launcher.App):  # type: ignore[name-defined]
        files, database, user = FILES / "site", None, "admin@example.com"

        def env(self) -> dict[str, object]:
            return {"AS_OWNER": " ".join(as_owner), "APP_PORT": self.port, "CONFIG_DISTRO_FILE_PATH": self.home / "site/config_distro.py",
                    "PGADMIN_SETUP_EMAIL": self.user, "PGADMIN_SETUP_PASSWORD": launcher.PASSWORD}

        def hand_over_cluster(self) -> None:
            if launcher.IS_ROOT:
                launcher.run("chown", "-R", "nobody", self.data / "cluster")

        def psql(self, *options: object) -> list[str]:
            return [str(word) for word in (POSTGRES / "psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-h", self.data / "cluster", "-U", "postgres", *options)]

        def install(self) -> None:
            if not POSTGRES.exists():
                raise launcher.Failure("first run: sudo apt-get install postgresql-15")
            super().install()
            (self.data / "cluster").mkdir()
            self.hand_over_cluster()
            self.call(*as_owner, POSTGRES / "initdb", "--no-sync", "--encoding=UTF8", "--username=postgres", "--auth=trust", "cluster")
            self.call("sh", "-c", WITH_DATABASE, "sh", *self.psql("-f", self.home / "site/seed.sql"))
            server = {"Name": "Acme", "Group": "Servers", "Host": str(self.data / "cluster"), "Port": 5432,
                      "MaintenanceDB": "postgres", "Username": "postgres"}
            (self.data / "servers.json").write_text(json.dumps({"Servers": {"1": server}}))
            self.call(self.home / "bin/pgadmin4-cli", "setup-db")
            self.call(self.home / "bin/pgadmin4-cli", "load-servers", self.data / "servers.json", "--user", self.user)
            shutil.copytree(self.data, self.home / "seeded")

        def prepare(self) -> list[object]:
            shutil.copytree(self.home / "seeded", self.data, dirs_exist_ok=True)
            self.hand_over_cluster()
            with closing(sqlite3.connect(self.data / "pgadmin/pgadmin4.db")) as database, database:
                database.execute("update server set host = ?, save_password = 1", [str(self.data / "cluster")])
                database.execute(FORGET)
            return ["sh", "-c", WITH_DATABASE, "sh", self.home / "bin/pgadmin4"]

        def details(self) -> dict[str, object]:
            return {"records": shlex.join(self.psql("-d", "shop", "-f", FILES / "records.sql"))}

    return [PgAdmin("pgadmin", "database console in a React app", "pgadmin4==9.18")]
