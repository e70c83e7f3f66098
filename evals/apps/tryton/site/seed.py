"""Fills Tryton's database. Some names begin others, and two parties are called Sam Taylor."""

from decimal import Decimal
from importlib import import_module
from itertools import product

GIVEN_NAMES = ("Alice", "Bruno", "Carla", "David", "Emma", "Jonas", "Nadia", "Zoé")
FAMILY_NAMES = ("Berg", "Berger", "Costa", "Ito", "Novak", "O'Hara", "Walsh")
FIRMS = ("Alder Bank", "Birch & Sons", "Cobalt", "Cobalt Labs", "Delta Freight", "Helios", "Helios Solar", "Müller Logistik", "Northwind")
CITIES = ("Leeds", "Porto", "Oslo", "Lyon", None)
FINISHES = ("Ash", "Birch", "Oak", "Pine", "Steel", "Walnut")
GOODS = ("Bench", "Cabinet", "Chair", "Desk", "Desk Lamp", "Shelf", "Stool", "Table")

pool = import_module("trytond.pool").Pool("acme")
pool.init()
with import_module("trytond.transaction").Transaction().start("acme", 0, _lock_tables=["party_configuration"]) as transaction:
    Party, User = pool.get("party.party"), pool.get("res.user")
    [currency] = pool.get("currency.currency").create([{"name": "Euro", "code": "EUR", "symbol": "€"}])
    [acme] = Party.create([{"name": "Acme Furniture", "code": "P1000"}])
    [company] = pool.get("company.company").create([{"party": acme.id, "currency": currency.id}])
    User.write(User.search([("login", "=", "admin")]), {"companies": [("add", [company.id])], "company": company.id})
    Settings = pool.get("party.configuration")
    Settings.write([Settings(1)], {"party_sequence": None})  # so that a party's code is typed in
    Step = pool.get("ir.module.config_wizard.item")
    Step.write(Step.search([]), {"state": "done"})

    categories = pool.get("party.category").create([{"name": name} for name in ("Customer", "Supplier", "Reseller")])
    names = [*FIRMS, *(f"{given} {family}" for given, family in product(GIVEN_NAMES, FAMILY_NAMES)), "Sam Taylor", "Sam Taylor"]
    Party.create([{
        "name": name, "code": f"P{1001 + n}",
        "addresses": [("create", [{"city": CITIES[n % 5], "postal_code": CITIES[n % 5] and str(20100 + 7 * n)}])],
        "contact_mechanisms": [("create", [{"type": "email", "value": f"contact{n}@mail.test"}] if n % 3 else [])],
        "categories": [("add", [categories[n % 3].id] if n % 4 else [])],
    } for n, name in enumerate(names)])

    units = {unit.name: unit.id for unit in pool.get("product.uom").search([])}
    items = [(f"{finish} {good}", "goods", "Unit") for finish, good in product(FINISHES, GOODS)]
    items += [("Assembly", "service", "Hour"), ("Delivery", "service", "Unit"), ("Delivery Express", "service", "Unit")]
    with transaction.set_context(company=company.id):
        pool.get("product.template").create([{
            "name": name, "code": f"A{201 + n}", "type": kind, "default_uom": units[unit], "consumable": kind == "goods" and n % 5 == 0,
            "list_price": None if n % 8 == 3 and n > 20 else Decimal(40 + 5 * n), "products": [("create", [{}])],
        } for n, (name, kind, unit) in enumerate(items)])
