"""Roundcube 1.6, from Debian's package, on a Dovecot server of its own that holds an office manager's mail.

The suites read SQLite, so prepend.php copies the contacts, settings, folders and messages to `database` after every POST.
"""

import os
import runpy
import secrets
import shutil
import subprocess
from pathlib import Path
from string import Template
from typing import Any

FILES = Path(__file__).resolve().parent
CODE = Path("/var/lib/roundcube")
NO_SETUP = ("roundcube-core roundcube/dbconfig-install boolean false\nroundcube-core roundcube/reconfigure-webserver multiselect\n"
            "roundcube-core roundcube/restart-webserver boolean false\n")
# The shell outlives both servers, so that `stop` waits for Dovecot to shut down.
SERVE = '/usr/sbin/dovecot -F -c dovecot.conf & "$@" & trap : TERM; wait; wait'


def apps(launcher: Any) -> list[Any]:
    class Roundcube(launcher.App):  # type: ignore[name-defined]
        files, database, unprivileged = FILES, "records.sqlite3", True
        imap_port = 0

        def install(self) -> None:
            names = [package.split("=")[0] for package in self.packages]
            if subprocess.run(["dpkg", "-s", *names], capture_output=True).returncode:
                if not launcher.IS_ROOT:
                    raise launcher.Failure(f"first run: sudo apt-get install --no-install-recommends {' '.join(names)}")
                subprocess.run(["debconf-set-selections"], input=NO_SETUP, text=True, check=True)
                launcher.run("apt-get", "install", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600",
                             *self.packages, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
            self.home.mkdir()

        def env(self) -> dict[str, object]:
            return {"ROUNDCUBE_CONFIG_DIR": self.data / "config", "APP_IMAP": f"{launcher.HOST}:{self.imap_port}",
                    "APP_SECRET": secrets.token_hex(12), "PHP_CLI_SERVER_WORKERS": 3}

        def prepare(self) -> list[object]:
            self.imap_port = launcher.free_port(0)
            for folder in ("config", "temp"):
                (self.data / folder).mkdir()
            for file in (CODE / "config/defaults.inc.php", CODE / "config/mimetypes.php", FILES / "config.inc.php"):
                shutil.copy(file, self.data / "config")
            shutil.copy(FILES / "prepend.php", self.data)
            user, group = (self.call("id", option).strip() for option in ("-un", "-gn"))
            settings = Template((FILES / "dovecot.conf").read_text())
            (self.data / "dovecot.conf").write_text(settings.substitute(data=self.data, host=launcher.HOST, port=self.imap_port, user=user, group=group))
            (self.data / "passwords").write_text(f"{self.user}:{{PLAIN}}{launcher.PASSWORD}\n")
            runpy.run_path(str(FILES / "seed.py"))["seed"](self.data, (CODE / "SQL/sqlite.initial.sql").read_text(), self.user, launcher.HOST)
            launcher.run("chown", "-R", f"{user}:{group}", self.data)
            self.call("php", "-r", "require 'prepend.php'; copy_records();")
            return ["sh", "-c", SERVE, "sh", "php", "-d", f"auto_prepend_file={self.data}/prepend.php", "-d", "sendmail_path=/bin/true",
                    "-S", f"{launcher.HOST}:{self.port}", "-t", CODE / "public_html"]

    # The CGI packages come first to meet the need for a web server, which would otherwise bring in Apache.
    return [Roundcube("roundcube", "webmail, on Dovecot", "php8.2-cgi", "php-cgi", "php-cli", "php-sqlite3", "roundcube-sqlite3",
                      "roundcube-core=1.6.5*", "dovecot-imapd")]
