"""Django's settings. Everything that an operator can change comes from the environment."""

import os
from pathlib import Path
from typing import Any

from evalsite.artifacts.location import storage_setting
from evalsite.exposure import Exposure
from evalsite.home import find_home, secret_key
from evalsite.operations import logs, services

PACKAGE = Path(__file__).parent
HOME = find_home()

SECRET_KEY = secret_key(HOME, os.environ)
DEBUG = False

EXPOSURE = Exposure.read(os.environ)
PUBLIC_URL, PROXIES = EXPOSURE.url, EXPOSURE.proxies
ALLOWED_HOSTS, CSRF_TRUSTED_ORIGINS = EXPOSURE.hosts, EXPOSURE.origins
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXIES else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = EXPOSURE.is_tls
SECURE_SSL_HOST = EXPOSURE.authority or None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if EXPOSURE.is_tls else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = EXPOSURE.is_tls
SESSION_COOKIE_AGE = 14 * 24 * 3600
CSRF_COOKIE_HTTPONLY = True  # scripts take the token from the page

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "evalsite.accounts",
    "evalsite.artifacts",
    "evalsite.audit",
    "evalsite.campaigns",
    "evalsite.operations",
    "adjudication",
]

MIDDLEWARE = [
    "evalsite.accounts.headers.Protect",
    "evalsite.operations.middleware.AnswerHealth",
    "evalsite.operations.middleware.LogRequests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "evalsite.operations.strangers.DiscardStrangersFiles",
    "evalsite.accounts.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "evalsite.artifacts.upload_limit.LimitUploads",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "evalsite.artifacts.middleware.ExplainDamage",
    "evalsite.keeping.middleware.ExplainArchived",
]

ROOT_URLCONF = "evalsite.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "evalsite.artifacts.upload_limit.in_context",
            ],
        },
    },
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

SQLITE: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "counterproof.sqlite3",
    "OPTIONS": {
        # A transaction that starts as a reader cannot wait for the write lock: it fails at once as "locked".
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL",
    },
}
DATABASES = {"default": services.database_at(url) if (url := os.environ.get("DATABASE_URL")) else SQLITE}
# Opening a connection takes longer than most requests' queries, so each thread keeps its own.
DATABASES["default"].update({"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = services.broker_at(
    os.environ.get("CELERY_BROKER_URL") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
)

STORAGES = {
    "default": storage_setting(HOME, os.environ),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_TEMP_DIR = HOME / "incoming"
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True  # served from the package itself, so there is no collectstatic step

SESSION_ENGINE = "evalsite.accounts.quick"
AUTHENTICATION_BACKENDS = ["evalsite.accounts.quick.Backend"]
LOGIN_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "accounts:sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING_CONFIG = "evalsite.operations.logs.configure"
LOGGING = logs.settings_from(os.environ)
