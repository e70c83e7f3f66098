"""DokuWiki 2022-07-31a, from Debian's package, in German: a company's wiki with 73 users and access rules.

The suites read SQLite, so prepend.php copies the users, rules, pages and settings to `database` after every write.
"""

import hashlib
import os
import shutil
import subprocess
from itertools import product
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
CODE = Path("/usr/share/dokuwiki")
FOLDERS = ("attic", "cache", "index", "locks", "log", "media", "media_attic", "media_meta", "meta", "pages", "tmp")
NO_WEB_SERVER = "dokuwiki dokuwiki/system/configure-webserver multiselect\ndokuwiki dokuwiki/system/restart-webserver boolean false\n"

GIVEN_NAMES = ("Anna", "Bernd", "Clara", "Dieter", "Jörg", "Katrin", "Sabine", "Thomas", "Ute", "Wolfgang")
FAMILY_NAMES = ("Bauer", "Hoff", "Hoffmann", "Müller", "Schulz", "Schulze", "Weiß")
GROUPS = ("vertrieb", "technik", "personal", "einkauf", "support", "vertriebsleitung", "redaktion", "azubis")
PAGES = {
    "start": "Willkommen im Intranet der Acme GmbH. Siehe [[handbuch:urlaub]] und [[technik:vpn]].",
    "archiv:jahresbericht": "Der Bericht des Vorjahres.",
    "einkauf:lieferanten": "Rahmenverträge laufen zwei Jahre.",
    "handbuch:urlaub": "Urlaub wird zwei Wochen vorher beantragt.",
    "handbuch:urlaubsvertretung": "Jedes Team benennt eine Vertretung.",
    "handbuch:reisekosten": "Belege gehen an die Buchhaltung.",
    "personal:einarbeitung": "Am ersten Tag gibt es einen Rundgang.",
    "projekte:umzug": "Der Umzug ist für den Herbst geplant.",
    "projekte_alt:messe": "Der Stand ist abgebaut.",
    "technik:drucker": "Toner liegt im Lager.",
    "technik:vpn": "Den Zugang richtet der Support ein.",
    "vertrieb:preisliste": "Die Preise gelten bis Jahresende.",
}
RULES = (
    "* @ALL 0", "* @user 1", "archiv:* @azubis 0", "archiv:* @redaktion 2", "einkauf:* @einkauf 8", "einkauf:* @vertrieb 1", "handbuch:* @redaktion 8",
    "handbuch:urlaub @personal 2", "personal:* @personal 16", "personal:* @user 0", "projekte:* @technik 4", "projekte:* @vertrieb 1",
    "projekte:* @vertriebsleitung 2", "projekte_alt:* @technik 2", "projekte_alt:* @vertrieb 2", "technik:* @support 2", "technik:* @technik 16",
    "vertrieb:* @support 1", "vertrieb:* @vertrieb 8", "vertrieb:* @vertriebsleitung 16",
)


def users(password: str) -> list[str]:
    """The lines of users.auth.php. Some names begin others, and two people are called Thomas Müller."""
    plain = str.maketrans({"ö": "oe", "ü": "ue", "ß": "ss"})
    people = [("admin", "Administration", "admin", "admin"), ("tmueller2", "Thomas Müller", "t.mueller", "support"),
              ("praktikum", "Praktikum Technik", "praktikum", "azubis")]
    for number, (given, family) in enumerate(product(GIVEN_NAMES, FAMILY_NAMES)):
        login, mailbox = (text.lower().translate(plain) for text in (given[0] + family, f"{given}.{family}"))
        people.append((login, f"{given} {family}", mailbox, GROUPS[number % len(GROUPS)]))
    digest = hashlib.sha1(password.encode()).hexdigest()
    return [f"{login}:{digest}:{name}:{mailbox}@acme.test:user,{group}" for login, name, mailbox, group in people]


def apps(launcher: Any) -> list[Any]:
    class DokuWiki(launcher.App):  # type: ignore[name-defined]
        files, database, unprivileged = FILES, "records.sqlite3", True

        def install(self) -> None:
            names = [package.split("=")[0] for package in self.packages]
            if subprocess.run(["dpkg", "-s", *names], capture_output=True).returncode:
                if not launcher.IS_ROOT:
                    raise launcher.Failure(f"first run: sudo apt-get install --no-install-recommends {' '.join(names)}")
                subprocess.run(["debconf-set-selections"], input=NO_WEB_SERVER, text=True, check=True)
                launcher.run("apt-get", "install", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600",
                             *self.packages, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
            self.home.mkdir()

        def write(self, name: str, text: str) -> None:
            file = self.data / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{text}\n", encoding="utf-8")

        def prepare(self) -> list[object]:
            for folder in (*(f"data/{name}" for name in FOLDERS), "sessions", "conf"):
                (self.data / folder).mkdir(parents=True)
            shutil.copy(FILES / "prepend.php", self.data)
            shutil.copy(FILES / "local.php", self.data / "conf")
            self.write("conf/users.auth.php", "\n".join(users(launcher.PASSWORD)))
            self.write("conf/acl.auth.php", "\n".join(RULES).replace(" ", "\t"))
            # These two plugins would call dokuwiki.org.
            self.write("conf/plugins.local.php", "<?php\n$plugins['extension'] = 0;\n$plugins['popularity'] = 0;")
            for page, text in PAGES.items():
                self.write(f"data/pages/{page.replace(':', '/')}.txt", f"====== {page.rpartition(':')[2].title()} ======\n\n{text}")
            launcher.run("chown", "-R", self.data.owner(), self.data)
            php = ["php", "-d", f"auto_prepend_file={self.data}/prepend.php", "-d", f"session.save_path={self.data}/sessions",
                   "-d", "sendmail_path=/bin/true", "-d", "opcache.revalidate_freq=0"]
            self.call(*php, CODE / "bin/indexer.php", "--quiet")
            return [*php, "-S", f"{launcher.HOST}:{self.port}", "-t", CODE]

    # php-cgi meets the package's need for a web server, which would otherwise bring in Apache.
    return [DokuWiki("dokuwiki", "wiki with users and access rules, in German", "dokuwiki=0.0.20220731*", "php-cgi", "php-cli", "php-mbstring", "php-sqlite3")]
