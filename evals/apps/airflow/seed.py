"""Fill a migrated database of Airflow 2 or 3 with variables, pools, connections and users. Usage: seed.py DATABASE"""

import os
import sqlite3
import sys
from contextlib import closing

from werkzeug.security import generate_password_hash

VARIABLES = """
ads_lookback_days=14 alert_channel=data-alerts alert_email=oncall@example.test archive_bucket=acme-archive backup_retention_days=35
billing_currency=EUR billing_cutoff_day=25 churn_threshold=0.62 crm_batch_size=500 crm_batch_size_backfill=5000 dbt_target=prod
environment=production export_bucket=acme-exports export_bucket_eu=acme-exports-eu export_format=parquet forecast_horizon_days=28
fraud_model_version=v12 inventory_regions=north,south invoice_grace_days=7 log_retention_days=90 newsletter_sender=news@example.test
orders_batch_size=2000 orders_start_date=2023-01-01 report_recipients=finance@example.test report_timezone=Europe/Lisbon
returns_window_days=30 search_index_name=products_v7 sessions_timeout_minutes=45 supplier_feed_path=/feeds/incoming warehouse_schema=analytics
"""
POOLS = """
ads_api=3 archive=2 backfill=4 billing_db=6 carrier_api=5 crm_api=4 crm_api_bulk=1 dbt=8 email=10 exports=12 fraud_scoring=6 gpu_inference=4
gpu_training=2 inventory_db=7 ledger=1 orders_db=16 orders_db_replica=24 payments_api=3 reports=9 search_cluster=5 sftp=4 spark_large=2
spark_small=14 warehouse=20 warehouse_adhoc=6 webhooks=32
"""
CONNECTIONS = """
ads_api=http://ads-gw:443 alerts_webhook=http://hooks:443 archive_ftp=ftp://vault-02:21 bank_statements=ftp://bankdrop:990
billing_api=http://billing-03:8443 billing_api_sandbox=http://billing-sbx:8443 carrier_dhl=http://ship-gw1:443 carrier_ups=http://ship-gw2:443
catalog_api=http://catalog-11:8080 crm_api=http://crm-prod:443 crm_api_staging=http://crm-stage:443 currency_rates=http://fx:443
feature_store=http://features-04:6566 fraud_service=http://risk-07:9000 helpdesk_api=http://desk:443 inventory_api=http://stock-05:8080
invoices_inbox=imap://mail-01:993 model_registry=http://models:5000 newsletter_api=http://mailer:443 orders_api=http://orders-09:8080
payments_api=http://pay-gw:443 returns_inbox=imap://mail-02:993 reviews_api=http://reviews-06:8080 search_cluster=http://search-lb:9200
supplier_ftp=ftp://partners-01:21 supplier_ftp_asia=ftp://partners-08:21 tax_service=http://vat-02:443 weather_api=http://meteo:443
"""
PEOPLE = """
Amara.Okafor Ana.Silva Anna.Silva Bruno.Keller Chen.Wei Daniel.Moreau Daniela.Moreau Elif.Demir Farid.Haddad Greta.Lund Hugo.Martin Ines.Duarte
Jonas.Berg Kavya.Rao Liam.Walsh Marta.Kowalska Nadia.Petrova Omar.Farouk Paula.Rossi Quentin.Roy Rosa.Jimenez Sam.Carter Sam.Nguyen Tomas.Novak
Uma.Patel Viktor.Horvat Yuki.Tanaka
"""


def pairs(text: str) -> list[list[str]]:
    return [pair.split("=") for pair in text.split()]


with closing(sqlite3.connect(sys.argv[1])) as database, database:
    def insert(table: str, **row: object) -> int | None:
        return database.execute(f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})", list(row.values())).lastrowid

    for key, value in pairs(VARIABLES):
        insert("variable", key=key, val=value, is_encrypted=False)
    for pool, slots in pairs(POOLS):
        insert("slot_pool", pool=pool, slots=int(slots), description=f"Limits {pool.replace('_', ' ')} tasks", include_deferred=False)
    for name, address in pairs(CONNECTIONS):
        kind, host, port = address.replace("//", "").split(":")
        insert("connection", conn_id=name, conn_type=kind, host=f"{host}.example.test", port=int(port), is_encrypted=False, is_extra_encrypted=False)

    password = generate_password_hash(os.environ["APP_PASSWORD"])
    roles = dict(database.execute("select name, id from ab_role"))
    users = [("admin", "Acme", "Admin", "Admin"), *((person.lower(), *person.split("."), "Viewer") for person in PEOPLE.split())]
    for login, first, last, role in users:
        user = insert("ab_user", username=login, first_name=first, last_name=last, email=f"{login}@example.test", password=password, active=True,
                      created_on="2023-11-20 09:00:00", changed_on="2023-11-20 09:00:00")
        insert("ab_user_role", user_id=user, role_id=roles[role])
