"""Adminer 4.8, from Debian's package, on a PostgreSQL server of its own that holds a small shop.

The suites read SQLite, so index.php copies the shop's rows and structure to `database` after every POST.
"""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
POSTGRES = Path("/usr/lib/postgresql/15/bin")
# The shell outlives both servers, so that `stop` waits for PostgreSQL to shut down.
SERVE = '"$1" -D cluster -k "$APP_DATA" -h "" -F & php -d "session.save_path=$APP_DATA/sessions" -S "$2" -t site & trap : TERM; wait; wait'


def apps(launcher: Any) -> list[Any]:
    class Adminer(launcher.App):  # type: ignore[name-defined]
        files, database, unprivileged = FILES, "records.sqlite3", True

        def install(self) -> None:
            names = [package.split("=")[0] for package in self.packages]
            if subprocess.run(["dpkg", "-s", *names], capture_output=True).returncode:
                if not launcher.IS_ROOT:
                    raise launcher.Failure(f"first run: sudo apt-get install --no-install-recommends {' '.join(names)}")
                launcher.run("apt-get", "install", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600",
                             *self.packages, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
            self.home.mkdir()

        def prepare(self) -> list[object]:
            self.call("mkdir", "site", "sessions")
            shutil.copy(FILES / "index.php", self.data / "site")
            for name in ("records.php", "seed.sql"):
                shutil.copy(FILES / name, self.data)
            self.call(POSTGRES / "initdb", "--no-sync", "--encoding=UTF8", "--username=postgres", "cluster")
            (self.data / "cluster/pg_hba.conf").write_text("local all postgres peer map=owner\nlocal all all scram-sha-256\n")
            (self.data / "cluster/pg_ident.conf").write_text(f"owner {self.data.owner()} postgres\n")
            return ["sh", "-c", SERVE, "sh", POSTGRES / "postgres", f"{launcher.HOST}:{self.port}"]

        def seed_live(self) -> None:
            self.call("timeout", 60, "sh", "-c", 'until "$0" -q -h "$APP_DATA" -U postgres; do sleep 0.1; done', POSTGRES / "pg_isready")
            self.call(POSTGRES / "psql", "-h", self.data, "-U", "postgres", "-v", "ON_ERROR_STOP=1",
                      "-v", f"password={launcher.PASSWORD}", "-f", "seed.sql")
            self.call("php", "-r", "require 'records.php'; copy_records();")

    # php-cgi meets the package's need for a web server, which would otherwise bring in Apache.
    return [Adminer("adminer", "database console, on PostgreSQL", "adminer=4.8.1*", "php-cgi", "php-cli", "php-pgsql", "php-sqlite3", "postgresql-15")]
