"""A helpdesk: 6 agents, 42 customers and 60 tickets. Lists show 25 rows a page."""

from collections.abc import Callable
from typing import Any

AGENTS = ["Alice Archer", "Bob Baker", "Carol Chen", "Dmitri Volkov", "Esther Okafor", "Farid Haddad"]
CUSTOMERS = """Northwind Traders, Contoso, Fabrikam, Globex, Initech, Umbrella Foods, Hooli, Vandelay Imports, Wonka Sweets,
Tyrell Optics, Soylent Kitchens, Cyberdyne Labs, Pied Piper, Dunder Paper, Oceanic Air, Monarch Solutions, Blue Yonder,
Tailspin Toys, Wingtip Cycles, Litware, Proseware, Alpine Ski House, Coho Winery, Fourth Coffee, Lucerne Publishing,
Margie Travel, Trey Research, Woodgrove Bank, Adatum, Bellows College, Lamna Health, Relecloud, Southridge Video,
VanArsdel, Wide World Freight, Nod Publishers, Boulder Innovations, Fincher Architects, Liberty Bakery, Munson Pickles,
Globex Europe, Zephyr Marine"""
SUBJECTS = """Login page rejects valid email
Invoice total is wrong
Search is slow
VPN drops every hour
Cannot export contacts
Password reset mail never arrives
Dashboard shows stale numbers
Printer queue is stuck
Duplicate charge on card
Calendar sync fails
Logo is blurry on receipts
Mobile app crashes at launch
Webhook fires twice
Report has empty columns
Need a second admin seat
Timezone is off by one hour
Cannot upload large files
Two-factor codes expire early
Shipping label is cut off
API returns 502 at night
Refund not received
Dark mode hides buttons
Coupon code is refused
Footer links are broken
Trial ended too soon
Backup job timed out
Chat widget covers checkout
Tax rate missing for Norway
Avatar upload rotates photo
Newsletter sent twice
Barcode scanner not detected
SSO loop after upgrade
CSV import skips last row
Refund not received
Order history is empty
Map pins are misplaced
Currency symbol is wrong
Audit log stops in March
Keyboard shortcuts do nothing
Push alerts arrive late
Seat count does not update
PDF preview is blank
Search is slow on mobile
Invite link has expired
Stock level goes negative
Video calls have no sound
Signature pad freezes
Discount applied twice
Language resets to English
Archive takes too long
Test ticket please ignore
Spam from contact form
Voicemail is not transcribed
Gift cards show zero balance
Address lookup rejects postcodes
Payroll file is rejected
Kiosk screen stays dark
Sandbox data leaked into reports
Old domain still redirects
Warranty dates are swapped"""
CITIES = ["Berlin", "Lisbon", "Toronto", "Osaka", "Nairobi", "Austin", "Oslo"]
PLANS, STATUSES, PRIORITIES = ["free", "team", "enterprise"], ["open", "pending", "closed"], ["low", "normal", "high", "urgent"]


def field(name: str, kind: str = "string", interface: str = "input", default: str | None = None, **meta: Any) -> dict[str, Any]:
    return {"field": name, "type": kind, "schema": {"default_value": default}, "meta": {"interface": interface, **meta}}


def dropdown(name: str, values: list[str], default: str) -> dict[str, Any]:
    options = {"choices": [{"text": value.title(), "value": value} for value in values]}
    return field(name, interface="select-dropdown", default=default, width="half", options=options,
                 display="labels", display_options=options)


def relation(name: str) -> dict[str, Any]:
    options = {"template": "{{name}}"}
    return field(name, "integer", "select-dropdown-m2o", width="half", special=["m2o"], options=options,
                 display="related-values", display_options=options)


def seed(post: Callable[[str, Any], Any]) -> None:
    key = {"field": "id", "type": "integer", "meta": {"hidden": True, "readonly": True},
           "schema": {"is_primary_key": True, "has_auto_increment": True}}
    collections = {
        "tickets": [field("subject", required=True), dropdown("status", STATUSES, "open"), dropdown("priority", PRIORITIES, "normal"),
                    relation("customer"), relation("assignee"), field("description", "text", "input-multiline")],
        "customers": [field("name", required=True), field("email", width="half"), field("city", width="half"), dropdown("plan", PLANS, "free")],
        "agents": [field("name", required=True), field("email")],
    }
    for order, (name, fields) in enumerate(collections.items(), 1):
        meta = {"sort": order, "display_template": "{{%s}}" % fields[0]["field"]}
        post("collections", {"collection": name, "schema": {}, "meta": meta, "fields": [key, *fields]})
        post("presets", {"collection": name, "layout": "tabular",
                         "layout_query": {"tabular": {"fields": [f["field"] for f in fields[:5]], "sort": ["id"]}},
                         "layout_options": {"tabular": {"widths": {"subject": 280, "name": 220, "email": 260, "status": 110, "priority": 110}}}})
    for name, related in {"customer": "customers", "assignee": "agents"}.items():
        post("relations", {"collection": "tickets", "field": name, "related_collection": related, "schema": {"on_delete": "SET NULL"}})

    customers = [name.strip() for name in CUSTOMERS.split(",")]
    post("items/agents", [{"name": name, "email": f"{name.split()[0].lower()}@example.test"} for name in AGENTS])
    post("items/customers", [{"name": name, "email": f"office@{name.lower().replace(' ', '-')}.test", "city": CITIES[i % 7], "plan": PLANS[i % 3]}
                             for i, name in enumerate(customers)])
    post("items/tickets", [{"subject": subject, "status": "pending" if i % 7 == 6 else "open", "priority": "low" if i % 5 == 4 else "normal",
                            "customer": i * 5 % len(customers) + 1, "assignee": None if i % 4 == 3 else i % 6 + 1,
                            "description": f"Reported by phone on day {i + 1}."} for i, subject in enumerate(SUBJECTS.splitlines())])
