"""The product's settings, in a scratch home so that tests never touch a real installation."""

import atexit
import os
import shutil
import tempfile

os.environ["COUNTERPROOF_HOME"] = tempfile.mkdtemp(prefix="counterproof-tests-")
atexit.register(shutil.rmtree, os.environ["COUNTERPROOF_HOME"], ignore_errors=True)

from evalsite.settings import *  # noqa: F403
from evalsite.settings import HOME, SQLITE

# A file rather than memory, so that threads and the live server lock it as they do in use.
SQLITE["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
