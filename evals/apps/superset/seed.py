"""Fill a migrated Superset with users, datasets, charts, dashboards, annotation layers and CSS templates."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from superset.app import create_app

PEOPLE = """
Amara.Okafor Ana.Silva Anna.Silva Bruno.Keller Chen.Wei Daniel.Moreau Daniela.Moreau Elif.Demir Farid.Haddad Greta.Lund Hugo.Martin Ines.Duarte
Jonas.Berg Kavya.Rao Liam.Walsh Marta.Kowalska Nadia.Petrova Omar.Farouk Paula.Rossi Quentin.Roy Rosa.Jimenez Sam.Carter Sam.Nguyen Tomas.Novak
Uma.Patel Viktor.Horvat Yuki.Tanaka
"""
CHARTS = {
    "orders": "Orders per Day|Orders per Day (old)|Average Basket|Revenue by Region|Revenue by Region 2023|Top Products|Discount Usage",
    "invoices": "Overdue Amounts|Days to Payment|Monthly Recurring Revenue|VAT by Country|Credit Notes",
    "shipments": "Late Deliveries|Carrier Share|Cost per Parcel|Returns by Reason|Depot Throughput",
    "web_sessions": "Bounce Rate|Checkout Funnel|Traffic Sources|Mobile Share|Search Terms",
    "support_tickets": "Backlog by Team|First Response Time|Satisfaction Score|Escalations",
    "campaigns": "Ad Spend|Cost per Lead|Newsletter Opens|Signups by Channel",
    "stock_levels": "Days of Cover|Slow Movers|Stockouts|Shrinkage",
}
DASHBOARDS = """Executive Summary|Sales Overview|Sales Overview 2023|Regional Sales North|Regional Sales South|Finance Monthly|Cash Collection|Tax Filing
Delivery Performance|Returns Monitor|Warehouse Operations|Web Analytics|Checkout Health|Mobile App|Support Desk|Support Desk Weekly|Customer Voice
Marketing Funnel|Campaign Results|Newsletter Insights|Inventory Planning|Supplier Scorecard|Pricing Review|Fraud Watch|Hiring Pipeline|Board Pack
Data Quality|Partner Portal|Loyalty Programme|Store Openings"""
PUBLISHED = {"Executive Summary", "Sales Overview 2023", "Finance Monthly", "Delivery Performance", "Web Analytics", "Support Desk Weekly", "Board Pack"}
SLUGS = {"Executive Summary": "exec"}
LAYERS = """Public Holidays|Public Holidays UK|School Holidays|Product Launches|Price Changes|Site Outages|Payment Outages|App Releases|Web Releases
TV Campaigns|Email Campaigns|Black Friday|Summer Sale|Winter Sale|Carrier Strikes|Depot Moves|Stock Counts|Quarter Ends|Audits|Tax Changes
Data Backfills|Tracking Changes|Experiments|Trade Fairs|Press Coverage|Weather Events"""
TEMPLATES = """Acme Brand|Acme Brand Dark|Board Print|Compact|Compact Tables|High Contrast|Kiosk|Large Type|Lobby Screen|Minimal|Mobile|Monochrome|Night Shift
No Headers|Partner Blue|Partner Green|Pastel|Presentation|Rounded|Sepia|Spring|Square|Warehouse TV|Wide Margins|Winter|Zebra Rows"""


def names(text: str) -> list[str]:
    return text.replace("\n", "|").split("|")


def seed() -> None:
    # The models can be imported only once there is an app.
    from superset import appbuilder, db, security_manager
    from superset.connectors.sqla.models import SqlaTable, SqlMetric, TableColumn
    from superset.models.annotations import AnnotationLayer
    from superset.models.core import CssTemplate, Database
    from superset.models.dashboard import Dashboard
    from superset.models.slice import Slice

    appbuilder.add_permissions(update_perms=True)
    security_manager.sync_role_definitions()

    def user(login: str, first: str, last: str, role: str) -> Any:
        return security_manager.add_user(login, first, last, f"{login}@example.test", security_manager.find_role(role), os.environ["APP_PASSWORD"])

    user("admin", "Acme", "Admin", "Admin")
    people = [user(person.lower(), person.split(".")[0], person.split(".")[1], "Alpha") for person in PEOPLE.split()]
    numbers = count()

    def add(model: Any, **fields: Any) -> Any:
        number = next(numbers)
        author, when = people[number * 5 % len(people)], datetime(2024, 6, 1) + timedelta(days=number * 37 % 211)
        if hasattr(model, "owners"):
            fields["owners"] = [author]
        record = model(created_by_fk=author.id, changed_by_fk=author.id, created_on=when, changed_on=when, **fields)
        db.session.add(record)
        db.session.flush()
        return record

    shop = add(Database, database_name="Shop", sqlalchemy_uri=f"sqlite:///{os.environ['APP_SHOP']}")
    charts: list[Any] = []
    for table, titles in CHARTS.items():
        with closing(sqlite3.connect(os.environ["APP_SHOP"])) as file, file:
            file.execute(f"create table {table} (region text, amount integer)")
            file.executemany(f"insert into {table} values (?, ?)", [(("North", "South", "East", "West")[n % 4], n * len(table) % 97) for n in range(60)])
        dataset = add(SqlaTable, table_name=table, schema="main", database=shop, metrics=[SqlMetric(metric_name="total", expression="SUM(amount)")],
                      columns=[TableColumn(column_name="region", type="TEXT"), TableColumn(column_name="amount", type="INTEGER")])
        for title in names(titles):
            kind = ("table", "pie", "big_number_total")[len(charts) % 3]
            params = {"datasource": f"{dataset.id}__table", "viz_type": kind, "groupby": ["region"], "metric": "total", "metrics": ["total"]}
            charts.append(add(Slice, slice_name=title, viz_type=kind, datasource_type="table", datasource_id=dataset.id, datasource_name=table,
                              params=json.dumps(params)))
    for number, title in enumerate(names(DASHBOARDS)):
        add(Dashboard, dashboard_title=title, slug=SLUGS.get(title), published=title in PUBLISHED, slices=[charts[number * 3 % len(charts)]], json_metadata="{}")
    for name in names(LAYERS):
        add(AnnotationLayer, name=name, descr=f"Dates of {name}")
    for number, name in enumerate(names(TEMPLATES)):
        add(CssTemplate, template_name=name, css=f".dashboard {{ font-size: {12 + number % 6}px; }}")
    db.session.commit()


with create_app().app_context():
    seed()
