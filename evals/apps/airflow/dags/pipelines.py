"""The DAGs of a shop's data platform. None of them ever runs."""

from datetime import datetime

from airflow import DAG
from airflow.operators.empty import EmptyOperator

TEAMS = {
    "finance": "billing_export billing_export_eu invoice_reminders ledger_close payouts_reconcile revenue_report tax_rates_refresh",
    "growth": "ads_spend_import campaign_attribution churn_scoring crm_sync crm_sync_backfill newsletter_audience",
    "logistics": "carrier_tracking inventory_snapshot orders_load_daily orders_load_hourly returns_ingest supplier_feed_import",
    "platform": "audit_log_archive backup_verify log_cleanup search_reindex sessions_rollup warehouse_vacuum",
    "science": "demand_forecast fraud_model_train price_optimizer recommendations_build reviews_sentiment",
}
SCHEDULES = ["@daily", "0 6 * * *", "30 2 * * *", "@weekly"]

for team, names in TEAMS.items():
    for number, name in enumerate(names.split()):
        schedule = "@hourly" if name.endswith("hourly") else SCHEDULES[number % len(SCHEDULES)]
        with DAG(name, schedule=schedule, start_date=datetime(2023, 1, 1), catchup=False, tags=[team], default_args={"owner": team},
                 is_paused_upon_creation=name in ("crm_sync_backfill", "price_optimizer")) as dag:
            _ = EmptyOperator(task_id="extract") >> EmptyOperator(task_id="transform") >> EmptyOperator(task_id="load")
        globals()[name] = dag
