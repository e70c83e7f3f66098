import os

SECRET_KEY = MAILMAN_REST_API_PASS = os.environ["APP_SECRET"]
MAILMAN_REST_API_URL, MAILMAN_REST_API_USER = os.environ["APP_CORE"], "restadmin"
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{os.environ['APP_DATA']}/postorius.sqlite3"}}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = [
    *(f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions", "sites", "messages", "staticfiles", "humanize")),
    "postorius", "django_mailman3", "django_gravatar", "allauth", "allauth.account", "allauth.socialaccount",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware", "django.middleware.common.CommonMiddleware", "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware", "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware", "postorius.middleware.PostoriusMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {"context_processors": [
    "django.template.context_processors.request", "django.contrib.auth.context_processors.auth", "django.contrib.messages.context_processors.messages",
    "django_mailman3.context_processors.common", "postorius.context_processors.postorius",
]}}]
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend", "allauth.account.auth_backends.AuthenticationBackend"]
ROOT_URLCONF, STATIC_URL, SITE_ID = "urls", "/static/", 1
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_URL = "account_login", "list_index", "account_logout"
MESSAGE_TAGS = {40: "danger"}
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
HYPERKITTY_ENABLE_GRAVATAR = False
LOGGING = {"version": 1, "disable_existing_loggers": False, "handlers": {"log": {"class": "logging.StreamHandler"}}, "root": {"handlers": ["log"]}}
