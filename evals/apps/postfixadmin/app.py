"""Postfixadmin 3.3.13, unpacked from Debian's package, on SQLite and in German: 5 mail domains with 58 mailboxes and their aliases."""

import hashlib
import os
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
NEEDS = ("php-cli", "php-mbstring", "php-sqlite3", "sqlite3")
MEGABYTE = 1024000

DOMAINS = (
    ("acme.test", "Hauptdomain der Acme GmbH", "virtual", 0), ("acme.test.example", "Testumgebung", "virtual", 0),
    ("shop.acme.test", "Onlineshop", "virtual", 0), ("nordlicht.test", "Tochterfirma in Kiel", "local", 0), ("partner.test", "", "relay", 1),
)
GIVEN_NAMES = ("Anna", "Bernd", "Clara", "Jörg", "Katrin", "Thomas", "Ute")
FAMILY_NAMES = ("Bauer", "Hoff", "Hoffmann", "Müller", "Schulz", "Schulze", "Weiß")
OTHERS = {
    "t.mueller@nordlicht.test": "Thomas Müller", "ole.jansen@nordlicht.test": "Ole Jansen", "finja.petersen@nordlicht.test": "Finja Petersen",
    "hanna.bauer@nordlicht.test": "Hanna Bauer-Lind", "scanner@acme.test": "", "lager@shop.acme.test": "Lager & Versand", "retouren@shop.acme.test": "Retouren",
    "anna.bauer@acme.test.example": "Testkonto Vertrieb", "thomas.hoff@acme.test.example": "Testkonto Technik",
}
ALIASES = {
    "abuse@acme.test": "bernd.hoff@acme.test", "buchhaltung@acme.test": "ute.schulze@acme.test", "datenschutz@acme.test": "clara.mueller@acme.test",
    "einkauf@acme.test": "katrin.hoff@acme.test", "info@acme.test": "anna.bauer@acme.test,joerg.hoff@acme.test", "jobs@acme.test": "anna.weiss@acme.test",
    "postmaster@acme.test": "bernd.hoff@acme.test", "presse@acme.test": "clara.hoff@acme.test", "support@acme.test": "thomas.bauer@acme.test",
    "vertrieb@acme.test": "anna.bauer@acme.test,ute.hoff@acme.test", "vertriebsleitung@acme.test": "ute.hoff@acme.test",
    "webmaster@acme.test": "bernd.hoff@acme.test", "info@nordlicht.test": "ole.jansen@nordlicht.test", "bestellung@shop.acme.test": "lager@shop.acme.test",
}


def seed(database: sqlite3.Connection, admin: str, password: str) -> None:
    """Some names begin others, and two people are called Thomas Müller."""
    def insert(table: str, **row: object) -> None:
        row |= {"created": "2024-03-04 09:00:00", **({} if table == "domain_admins" else {"modified": "2024-03-04 09:00:00"})}
        database.execute(f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})", list(row.values()))

    digest, plain = hashlib.md5(password.encode()).hexdigest(), str.maketrans({"ö": "oe", "ü": "ue", "ß": "ss"})
    insert("admin", username=admin, password=digest, superadmin=1)
    insert("domain_admins", username=admin, domain="ALL")
    for domain, description, transport, backup in DOMAINS:
        insert("domain", domain=domain, description=description, aliases=100, mailboxes=100, maxquota=10000, quota=0, transport=transport, backupmx=backup)
    people = {f"{given}.{family}@acme.test".lower().translate(plain): f"{given} {family}" for given, family in product(GIVEN_NAMES, FAMILY_NAMES)}
    for number, (address, name) in enumerate((people | OTHERS).items()):
        local, domain = address.split("@")
        active = int(number % 11 != 10)
        insert("mailbox", username=address, password=digest, name=name, maildir=f"{domain}/{local}/", local_part=local, domain=domain, active=active,
               quota=(500, 1000, 2000, 750)[number % 4] * MEGABYTE, email_other=f"{local}@privat.test" if number % 5 == 2 else "")
        insert("alias", address=address, goto=address + (",info@nordlicht.test" if number % 12 == 11 else ""), domain=domain, active=active)
    for address, goto in ALIASES.items():
        insert("alias", address=address, goto=goto, domain=address.split("@")[1])


def apps(launcher: Any) -> list[Any]:
    class Postfixadmin(launcher.App):  # type: ignore[name-defined]
        files, database, user, unprivileged = FILES, "site/postfixadmin.sqlite3", "admin@acme.test", True

        def install(self) -> None:
            if subprocess.run(["dpkg", "-s", *NEEDS], capture_output=True).returncode:
                if not launcher.IS_ROOT:
                    raise launcher.Failure(f"first run: sudo apt-get install --no-install-recommends {' '.join(NEEDS)}")
                launcher.run("apt-get", "install", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600",
                             *NEEDS, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
            # Installing the package would bring in Apache.
            launcher.run("apt-get", "download", *self.packages, cwd=self.data)
            launcher.run("dpkg", "-x", *self.data.glob("*.deb"), self.data)
            links = shutil.ignore_patterns("config.*.php", "templates_c")
            site = shutil.copytree(self.data / "usr/share/postfixadmin", self.home / "site", symlinks=True, ignore=links)
            (site / "templates_c").mkdir()
            shutil.copy(self.data / "etc/postfixadmin/config.inc.php", site)
            shutil.copy(FILES / "config.local.php", site)
            (site / "dbconfig.inc.php").write_text("<?php $dbtype = 'sqlite'; $dbname = __DIR__ . '/postfixadmin.sqlite3'; $dbuser = $dbpass = '';\n")
            (self.home / self.database).touch()
            launcher.run("php", "-d", f"session.save_path={self.data}", "upgrade.php", cwd=site / "public")
            with closing(sqlite3.connect(self.home / self.database)) as database, database:
                seed(database, self.user, launcher.PASSWORD)

        def prepare(self) -> list[object]:
            shutil.copytree(self.home / "site", self.data / "site", symlinks=True)
            launcher.run("chown", "-R", self.data.owner(), self.data)
            return ["php", "-d", f"session.save_path={self.data}", "-S", f"{launcher.HOST}:{self.port}", "-t", "site/public"]

        def details(self) -> dict[str, object]:
            return {"records": shlex.join(["sqlite3", "-readonly", "-cmd", ".timeout 9000", str(self.data / self.database), f".read '{FILES}/records.sql'"])}

    return [Postfixadmin("postfixadmin", "mail domains, mailboxes and aliases, in German", "postfixadmin=3.3.13*")]
