"""A shop's broker: 124 queues, so that the list pages. Some names begin others, and some are in two virtual hosts."""

from collections.abc import Callable

SERVICES = ["accounts", "billing", "catalog", "delivery", "email", "fraud", "inventory", "orders", "payments", "returns", "search", "webhooks"]
QUEUES = {
    "production": [f"{service}.{job}" for service in SERVICES for job in ("events", "events.retry", "commands", "dead", "audit", "export")],
    "staging": [f"{service}.{job}" for service in SERVICES for job in ("events", "smoke", "loadtest")],
    "warehouse": [f"{service}.{job}" for service in ("labels", "picking", "robots", "scanners") for job in ("jobs", "jobs.slow", "legacy", "errors")],
}
MESSAGES = {
    "production": {"billing.dead": 14, "email.dead": 23, "fraud.dead": 6, "orders.dead": 17, "orders.events": 5, "payments.dead": 9,
                   "search.export": 12, "webhooks.dead": 31, "email.events.retry": 8, "returns.dead": 4},
    "staging": {"orders.events": 3, "search.loadtest": 20, "catalog.loadtest": 11},
    "warehouse": {"picking.jobs": 7, "picking.jobs.slow": 13, "robots.errors": 19, "scanners.errors": 26, "labels.errors": 10},
}
EXCHANGES = {"shop": "topic", "shop.internal": "topic", "alerts": "direct", "dead-letters": "direct"}
USERS = ["alice", "bob", "carol", "billing-svc", "billing-svc-old", "grafana", "mailer", "orders-api", "orders-api-v2", "reporting", "scanner-east", "scanner-west"]
EVERYTHING = {"configure": ".*", "write": ".*", "read": ".*"}


def seed(post: Callable[[str, object], None], admin: str) -> None:
    durable = {"durable": True, "auto_delete": False, "arguments": {}}
    granted = [*((admin, vhost) for vhost in QUEUES), ("alice", "staging"), ("billing-svc", "production"), ("orders-api", "production")]
    post("definitions", {
        "vhosts": [{"name": vhost} for vhost in QUEUES],
        "users": [{"name": name, "password_hash": "", "tags": ["monitoring"] * (name == "grafana")} for name in USERS],
        "permissions": [{"user": user, "vhost": vhost, **EVERYTHING} for user, vhost in granted],
        "exchanges": [{"vhost": vhost, "name": name, "type": kind, **durable} for vhost in QUEUES for name, kind in EXCHANGES.items()],
        "queues": [{"vhost": vhost, "name": name, **durable} for vhost, names in QUEUES.items() for name in names],
        "bindings": [{"vhost": "production", "source": "shop", "destination": f"{service}.events", "destination_type": "queue",
                      "routing_key": f"{service}.#", "arguments": {}} for service in SERVICES],
        "policies": [{"vhost": "staging", "name": "smoke-ttl", "pattern": "smoke$", "apply-to": "queues", "priority": 0, "definition": {"message-ttl": 600000}}],
    })
    for vhost, counts in MESSAGES.items():
        for queue, count in counts.items():
            for number in range(count):
                post(f"exchanges/{vhost}/amq.default/publish", {"routing_key": queue, "payload": f"job {number}", "payload_encoding": "string", "properties": {}})
