"""Keystone 8, whose admin pages are a Next.js app over GraphQL, set up as a CRM: 74 contacts, 14 companies and 56 deals."""

import hashlib
import os
import secrets
import shlex
import shutil
import sqlite3
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

FILES = Path(__file__).resolve().parent
# No telemetry, and no download of Prisma's migration engine.
OFFLINE = {"NEXT_TELEMETRY_DISABLED": "1", "KEYSTONE_TELEMETRY_DISABLED": "1", "CHECKPOINT_DISABLE": "1", "PRISMA_SCHEMA_ENGINE_BINARY": "/bin/true"}
GOOGLE_FONT = b"https://fonts.googleapis.com/css2?family=Inter:wght@400;500;600;700&display=swap"
COMPANIES = ("Alder Bank", "Birch & Sons", "Cobalt", "Cobalt Labs", "Delta Freight", "Evergreen Clinics", "Fjord Energy", "Granite Stores", "Helios",
             "Helios Solar", "Ibis Software", "Juniper Foods", "Müller Logistik", "Northwind")
INDUSTRIES = ("finance", "retail", "software", "health", "logistics", "energy", None)
CITIES = ("Leeds", "Porto", "Oslo", "Lyon", "")
GIVEN_NAMES = ("Alice", "Bruno", "Carla", "David", "Emma", "Jonas", "Nadia", "Tom", "Zoé")
FAMILY_NAMES = ("Berg", "Berger", "Costa", "Ito", "Novak", "O'Hara", "Patel", "Walsh")
TITLES = ("Buyer", "Head of IT", "", "Office manager", "Controller")
STATUSES = ("lead", "customer", "prospect", "customer", "former customer")
OFFERS = ("onboarding", "renewal", "support", "support plus")
STAGES = ("new", "qualified", "proposal", "negotiation", "won")
OWNERS = ("Admin", "Ingrid Holm", "Marco Bellini")


def key(name: str) -> str:
    return "c" + hashlib.sha256(name.encode()).hexdigest()[:24]


def seed(database: sqlite3.Connection, password_hash: str) -> None:
    """Some names begin others, and two contacts are called Sam Taylor."""
    def add(table: str, *row: object) -> None:
        database.execute(f"insert into {table} values ({', '.join('?' * len(row))})", row)

    database.executescript((FILES / "schema.sql").read_text())
    for name in OWNERS:
        add("User", key(name), name, f"{name.split()[0].lower()}@example.com", password_hash)
    for n, name in enumerate(COMPANIES):
        add("Company", key(name), name, INDUSTRIES[n % 7], CITIES[n % 5])
    people = [(f"{given} {family}", f"{given}.{family}".lower().replace("é", "e").replace("'", "")) for given, family in product(GIVEN_NAMES, FAMILY_NAMES)]
    for n, (name, mailbox) in enumerate([*people, ("Sam Taylor", "sam.taylor"), ("Sam Taylor", "s.taylor")]):
        add("Contact", key(mailbox), name, f"{mailbox}@mail.test", "" if n % 7 == 3 else f"555-01{n:02}", TITLES[n % 5],
            None if n % 9 == 4 else key(COMPANIES[n % 14]), STATUSES[n % 5], n % 3 == 0, "Met at the spring fair." if n % 6 == 1 else "")
    for n, (company, offer) in enumerate(product(COMPANIES, OFFERS)):
        name = f"{company} {offer}"
        add("Deal", key(name), name, key(company), None if n % 9 == 5 else 1200 + 350 * n, STAGES[n % 5], None if n % 7 == 2 else key(OWNERS[n % 3]))


def apps(launcher: Any) -> list[Any]:
    class Keystone(launcher.App):  # type: ignore[name-defined]
        files, user = FILES / "site", "admin@example.com"

        def env(self) -> dict[str, object]:
            return {**OFFLINE, "NODE_ENV": "production", "PORT": self.port, "SESSION_SECRET": secrets.token_hex(32), "PATH": os.environ["PATH"]}

        def install(self) -> None:
            shutil.copytree(self.files, self.home)
            launcher.run("npm", "install", "--ignore-scripts", "--prefer-offline", cwd=self.home)
            self.call("node_modules/.bin/keystone", "build", cwd=self.home)
            for script in (self.home / ".keystone/admin/.next").glob("*/chunks/**/*.js"):
                if GOOGLE_FONT in (code := script.read_bytes()):
                    script.write_bytes(code.replace(GOOGLE_FONT, b"data:text/css,"))
            digest = self.call("node", "-p", "require('bcryptjs').hashSync(process.argv[1], 10)", launcher.PASSWORD, cwd=self.home)
            (self.home / "password").write_text(digest.strip())

        def prepare(self) -> list[object]:
            with closing(sqlite3.connect(self.data / self.database)) as database, database:
                seed(database, (self.home / "password").read_text())
            return ["env", "-C", self.home, "node_modules/.bin/keystone", "start"]

        def details(self) -> dict[str, object]:
            query = "select json_array(kind, record, field, value) from facts where value <> ''"
            return {"records": shlex.join(["sqlite3", "-readonly", "-cmd", ".timeout 9000", str(self.data / self.database), query])}

    return [Keystone("keystone", "a CRM in a Next.js admin app", "@keystone-6/core@8.1.0")]
