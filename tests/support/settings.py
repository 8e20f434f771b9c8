"""The product's settings, in a scratch home so that tests never touch a real installation."""

import atexit
import os
import shutil
import tempfile

TEST_STACK = os.environ.get("COUNTERPROOF_TEST_STACK") or "laptop"

os.environ["COUNTERPROOF_HOME"] = tempfile.mkdtemp(prefix="counterproof-tests-")
atexit.register(shutil.rmtree, os.environ["COUNTERPROOF_HOME"], ignore_errors=True)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # S3 clients talk to the tests' own endpoint alone
for name in ("CELERY_BROKER_URL", "COUNTERPROOF_STORAGE_URL", "COUNTERPROOF_S3_ENDPOINT", "COUNTERPROOF_URL"):
    os.environ.pop(name, None)
# No server is there: the `stack` fixture starts one, and fills in where it is.
os.environ["DATABASE_URL"] = {"laptop": "", "team": "postgres://%2Fnowhere/postgres"}[TEST_STACK]

from evalsite.settings import *  # noqa: F403
from evalsite.settings import HOME, SQLITE

del os.environ["DATABASE_URL"]
# A file rather than memory, so that threads and the live server lock it as they do in use.
SQLITE["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
