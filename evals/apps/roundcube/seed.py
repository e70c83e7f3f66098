"""An office manager's mailbox: 73 contacts, their groups, identities, responses, folders and 70 messages."""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import product
from pathlib import Path

GIVEN_NAMES = ("Anna", "Daniel", "Daniela", "Grace", "Hiro", "Marta", "Omar", "Priya", "Victor")
FAMILY_NAMES = ("Berg", "Bergman", "Costa", "Fischer", "Nakamura", "Okafor", "Reid", "Walsh")
COMPANIES = ("Northwind", "Brightline", "Kestrel", "Harbour", "Oakfield")
GROUPS = ("Board", "Customers", "Former Customers", "Newsletter", "Press", "Suppliers", "Trade Fair")
FOLDERS = ("Drafts", "Sent", "Junk", "Trash", "Archive", "Clients", "Clients/Northwind", "Clients/Kestrel", "Finance", "Finance/Invoices",
           "Finance/Receipts", "Hiring", "Legal", "Projects", "Projects/Office Move", "Travel")
IDENTITIES = (("Robin Hale", "robin.hale"), ("Acme Office", "office"), ("Acme Billing", "billing"), ("Acme Billing EU", "billing-eu"),
              ("Acme Jobs", "jobs"), ("Acme Press", "press"), ("Acme Support", "support"))
RESPONSES = {
    "Invoice received": "Thank you. We pay invoices within 30 days.",
    "Invoice overdue": "Our records show that this invoice is still open.",
    "Directions": "We are on the third floor, above the library.",
    "Application received": "Thank you for applying. We will reply within two weeks.",
}
SUBJECTS = (
    "Lease renewal draft", "Quote for standing desks", "Flight confirmation Lisbon", "Application for office assistant", "Fire drill on Thursday",
    "Catering for the summer party", "Hotel booking Rotterdam", "Signed NDA from Kestrel", "Parking permits", "Printer maintenance visit",
    "Insurance policy update", "Taxi receipt 14 March", "Board meeting agenda", "Board meeting minutes", "Floor plan for the new office",
    "Window cleaning schedule", "Reference for Marta Reid", "Train tickets to Leeds", "Trademark renewal notice", "Coffee machine repair",
    "Annual audit dates", "Visitor badges", "Northwind contract extension", "Interview slots next week", "Recycling collection changes",
    "Conference room booking", "Keys for the storage room", "Mobile plan comparison", "First aid course", "Holiday calendar",
)


def people() -> list[tuple[str, str, str, str]]:
    """Given name, family name, address and company. Some names begin others, and two people are called Omar Walsh."""
    found = []
    for number, (given, family) in enumerate([*product(GIVEN_NAMES, FAMILY_NAMES), ("Omar", "Walsh")]):
        company = COMPANIES[number % len(COMPANIES)]
        found.append((given, family, f"{given}.{family}@{company}.test".lower(), company))
    return found


def fill_tables(database: sqlite3.Connection, user: str, host: str) -> None:
    database.execute("insert into users (user_id, username, mail_host, created, language) values (1, ?, ?, datetime(), 'en_US')", [user, host])
    database.executemany("insert into contactgroups (user_id, name) values (1, ?)", [[name] for name in GROUPS])
    for number, (given, family, email, company) in enumerate(people(), 1):
        name, phone = f"{given} {family}", f"202-555-01{number * 37 % 100:02}"
        card = ["BEGIN:VCARD", "VERSION:3.0", f"N:{family};{given};;;", f"FN:{name}", f"EMAIL;TYPE=INTERNET;TYPE=WORK:{email}",
                f"TEL;TYPE=work:{phone}", f"ORG:{company}", "END:VCARD"]
        database.execute("insert into contacts (contact_id, user_id, name, email, firstname, surname, vcard, words) values (?, 1, ?, ?, ?, ?, ?, ?)",
                         [number, name, email, given, family, "\r\n".join(card), f" {name} {email} {company} {phone}".lower()])
        database.execute("insert into contactgroupmembers (contactgroup_id, contact_id) values (?, ?)", [number % len(GROUPS) + 1, number])
    database.executemany("insert into identities (user_id, standard, name, email, organization, signature) values (1, ?, ?, ?, 'Acme', ?)",
                         [[number == 0, name, f"{box}@acme.test", name] for number, (name, box) in enumerate(IDENTITIES)])
    database.executemany("insert into responses (user_id, name, data) values (1, ?, ?)", RESPONSES.items())


def fill_maildir(root: Path) -> None:
    for folder, part in product(("", *FOLDERS), ("cur", "new", "tmp")):
        (root / folder / part).mkdir(parents=True)
    (root / "subscriptions").write_text("".join(f"{folder}\n" for folder in FOLDERS))
    messages = [("Finance/Invoices", f"Invoice {2001 + number}") for number in range(10)]
    for number, subject in enumerate(SUBJECTS):
        messages += [("", subject), ("", f"Invoice {2041 + number}" if number % 3 else f"Delivery note {731 + number}")]
    senders = people()
    for number, (folder, subject) in enumerate(messages):
        given, family, email, _ = senders[number * 11 % len(senders)]
        sent = datetime(2025, 3, 3, 9, tzinfo=UTC) + timedelta(hours=13 * number)
        file = root / folder / f"cur/{int(sent.timestamp())}.{number}.acme:2,{'S' if number % 4 else ''}"
        file.write_text(f"From: {given} {family} <{email}>\nTo: Robin Hale <robin.hale@acme.test>\nSubject: {subject}\nDate: {format_datetime(sent)}\n"
                        f"Message-ID: <{number}@acme.test>\n\nHello Robin,\n\nPlease have a look at this when you can.\n\n{given}\n")
        os.utime(file, (sent.timestamp(), sent.timestamp()))


def seed(data: Path, schema: str, user: str, host: str) -> None:
    with closing(sqlite3.connect(data / "roundcube.sqlite3")) as database, database:
        database.executescript(f"begin; {schema}; commit")
        fill_tables(database, user, host)
    fill_maildir(data / "mail")
