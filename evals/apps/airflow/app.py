"""Apache Airflow's web server, with no scheduler: version 2 draws its pages on the server, version 3 is a React app."""

import secrets
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent


def apps(launcher: Any) -> list[Any]:
    class Airflow(launcher.App):
        files, database = HERE, "airflow.db"

        def env(self) -> dict[str, object]:
            return {
                "AIRFLOW_HOME": self.data, "APP_PASSWORD": launcher.PASSWORD, "SCARF_ANALYTICS": "false",
                "AIRFLOW__CORE__DAGS_FOLDER": self.home / "site/dags", "AIRFLOW__CORE__LOAD_EXAMPLES": False,
                "AIRFLOW__CORE__FERNET_KEY": "",  # leaves values readable in the database
                "AIRFLOW__DATABASE__LOAD_DEFAULT_CONNECTIONS": False, **self.web_settings(),
            }

        def web_settings(self) -> dict[str, object]:
            return {"AIRFLOW__WEBSERVER__SECRET_KEY": secrets.token_hex(32), "AIRFLOW__WEBSERVER__AUTH_RATE_LIMITED": False,
                    "AIRFLOW__WEBSERVER__UPDATE_FAB_PERMS": not self.port, "AIRFLOW__WEBSERVER__WARN_DEPLOYMENT_EXPOSURE": False}

        def install(self) -> None:
            launcher.run(sys.executable, "-m", "venv", self.home)
            launcher.run(self.home / "bin/pip", "install", "--no-deps", *self.packages, "-r", HERE / f"{self.name}.txt")
            shutil.copytree(HERE / "dags", self.home / "site/dags")
            self.call(self.home / "bin/airflow", "db", "migrate")
            self.call(self.home / "bin/airflow", "dags", "reserialize")
            self.call(self.home / "bin/airflow", "sync-perm")
            self.call(self.home / "bin/python", HERE / "seed.py", self.database)
            with closing(sqlite3.connect(self.data / self.database)) as database:
                database.execute("vacuum into ?", [str(self.home / self.database)])

        def prepare(self) -> list[object]:
            shutil.copy(self.home / self.database, self.data)
            return self.server()

        def server(self) -> list[object]:
            """With threads, since a browser's idle connection would block the only worker."""
            return [self.home / "bin/gunicorn", "--bind", f"{launcher.HOST}:{self.port}", "--workers", 1, "--threads", 4, "--timeout", 120,
                    "airflow.www.app:cached_app()"]

    class Airflow3(Airflow):
        def web_settings(self) -> dict[str, object]:
            return {"AIRFLOW__CORE__AUTH_MANAGER": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
                    "AIRFLOW__DATABASE__EXTERNAL_DB_MANAGERS": "airflow.providers.fab.auth_manager.models.db.FABDBManager",
                    "AIRFLOW__API__SECRET_KEY": secrets.token_hex(32), "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(32),
                    "AIRFLOW__FAB__AUTH_RATE_LIMITED": False, "AIRFLOW__FAB__UPDATE_FAB_PERMS": not self.port}

        def server(self) -> list[object]:
            return [self.home / "bin/airflow", "api-server", "--apps", "core", "--host", launcher.HOST, "--port", self.port, "--workers", 1]

    return [Airflow("airflow", "workflow console, drawn by the server", "apache-airflow==2.7.3"),
            Airflow3("airflow-new", "the same console, rewritten in React", "apache-airflow==3.3.2")]
