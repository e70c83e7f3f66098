"""Label Studio, a React app over a Django API, with the projects of a team that labels text."""

import secrets
import shutil
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent


def apps(launcher: Any) -> list[Any]:
    class LabelStudio(launcher.App):  # type: ignore[name-defined]
        files, database, user = FILES, "label_studio.sqlite3", "admin@example.test"

        def env(self) -> dict[str, object]:
            return {
                "DJANGO_SETTINGS_MODULE": "core.settings.label_studio", "BASE_DATA_DIR": self.data,
                "SECRET_KEY": secrets.token_hex(32), "APP_USER": self.user, "APP_PASSWORD": launcher.PASSWORD,
                "COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": "",
            }

        def django(self, *arguments: object) -> list[object]:
            return [self.home / "bin/python", self.home / "site/manage.py", *arguments]

        def install(self) -> None:
            super().install()
            self.call(*self.django("migrate"))
            self.call(*self.django("shell", "--command", "import seed; seed.seed()"))
            shutil.copy(self.data / self.database, self.home)

        def prepare(self) -> list[object]:
            shutil.copy(self.home / self.database, self.data)
            return self.django("runserver", "--noreload", f"{launcher.HOST}:{self.port}")

    return [LabelStudio("label-studio", "data labelling in a React app", "label-studio==1.23.2")]
