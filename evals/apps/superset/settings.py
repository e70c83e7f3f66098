"""Superset's settings. Its database is in SUPERSET_HOME."""

PREVENT_UNSAFE_DB_CONNECTIONS = False  # the charts read an SQLite file
RATELIMIT_ENABLED = False
AUTH_RATE_LIMITED = False

# The telemetry pixel is compiled into the pages. This policy keeps the browser from fetching it.
TALISMAN_CONFIG = {
    "content_security_policy": {"default-src": ["'self'", "'unsafe-inline'", "'unsafe-eval'", "blob:", "data:"]},
    "force_https": False,
    "session_cookie_secure": False,
}
