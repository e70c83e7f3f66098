"""Postorius 1.3.13 on Mailman 3.3.10: 28 mailing lists and their members. Of Mailman only the REST API runs, so no mail leaves its queue."""

import secrets
import shlex
import shutil
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
SERVE = '"$1" -m core & until test -e ready; do kill -0 $! || exit; sleep 0.1; done; "$1" -m django runserver --noreload --insecure "$2" & wait'
CONFIG = """[mailman]
layout: here
[mta]
incoming: mailman.mta.null.NullMTA
[webservice]
hostname: {host}
port: {port}
admin_pass: {secret}
"""
ADMIN = """from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
user = User.objects.create_superuser({user!r}, 'admin@acme.test', {password!r})
EmailAddress.objects.create(user=user, email=user.email, verified=True, primary=True)"""
PINS = ("postorius==1.3.13", "mailman==3.3.10", "django-mailman3==1.3.15", "mailmanclient==3.3.5", "Django==5.0.14", "django-allauth==65.23.4",
        "SQLAlchemy==2.0.36")


def apps(launcher: Any) -> list[Any]:
    class Postorius(launcher.App):  # type: ignore[name-defined]
        files, database, path = FILES, "var/data/mailman.db", "/accounts/login/"
        core_port, secret = 0, secrets.token_hex(32)

        def env(self) -> dict[str, object]:
            return {"PYTHONPATH": self.home / "site", "DJANGO_SETTINGS_MODULE": "settings", "APP_SECRET": self.secret,
                    "APP_CORE": f"http://{launcher.HOST}:{self.core_port}"}

        def configure(self) -> None:
            self.core_port = launcher.free_port(0)
            (self.data / "mailman.cfg").write_text(CONFIG.format(host=launcher.HOST, port=self.core_port, secret=self.secret))

        def install(self) -> None:
            super().install()
            self.configure()
            python = self.home / "bin/python"
            self.call(python, "-m", "core", "seed")
            self.call(python, "-m", "django", "migrate")
            self.call(python, "-m", "django", "shell", "-c", ADMIN.format(user=self.user, password=launcher.PASSWORD))
            shutil.copytree(self.data, self.home / "seeded")

        def prepare(self) -> list[object]:
            shutil.copytree(self.home / "seeded", self.data, dirs_exist_ok=True)
            self.configure()
            return ["sh", "-c", SERVE, "sh", self.home / "bin/python", f"{launcher.HOST}:{self.port}"]

        def details(self) -> dict[str, object]:
            return {"records": shlex.join(["sqlite3", "-readonly", "-cmd", ".timeout 9000", str(self.data / self.database), f".read '{FILES}/records.sql'"])}

    return [Postorius("postorius", "Mailman's mailing lists and members", *PINS)]
