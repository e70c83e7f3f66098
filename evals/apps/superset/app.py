"""Apache Superset, a React single-page app for charts and dashboards, on SQLite."""

import secrets
import shutil
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent


def apps(launcher: Any) -> list[Any]:
    class Superset(launcher.App):
        files, database = HERE, "superset.db"

        def env(self) -> dict[str, object]:
            return {"SUPERSET_HOME": self.data, "SUPERSET_CONFIG_PATH": self.home / "settings.py", "FLASK_APP": "superset",
                    "SUPERSET_SECRET_KEY": secrets.token_hex(32), "APP_PASSWORD": launcher.PASSWORD, "APP_SHOP": self.home / "shop.db"}

        def install(self) -> None:
            launcher.run(sys.executable, "-m", "venv", self.home)
            launcher.run(self.home / "bin/pip", "install", "--no-deps", *self.packages, "-r", HERE / "requirements.txt")
            shutil.copy(HERE / "settings.py", self.home)
            self.call(self.home / "bin/superset", "db", "upgrade")
            self.call(self.home / "bin/python", HERE / "seed.py")
            shutil.copy(self.data / self.database, self.home)

        def prepare(self) -> list[object]:
            shutil.copy(self.home / self.database, self.data)
            return [self.home / "bin/gunicorn", "--bind", f"{launcher.HOST}:{self.port}", "--workers", 1, "--threads", 4, "--timeout", 120,
                    "superset.app:create_app()"]

    return [Superset("superset", "charts and dashboards in a React app", "apache-superset==4.1.2")]
