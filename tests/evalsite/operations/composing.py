"""The Compose file's own commands and health checks, run as plain processes on loopback."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg

from tests.support.processes import PATIENCE, Installation
from tests.support.servers import HOST, Postgres, Redis, find_program, free_port

ROOT = Path(__file__).parents[3]
SECRETS = ("COUNTERPROOF_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
LAUNCH = "from pathlib import Path; from evalsite.campaigns import from_file; from_file.start_or_resume(Path({!r}))"


def new_secrets():
    return {name: secrets.token_hex(32) for name in SECRETS}


def configure(folder, variables):
    """`docker-compose config`, with a copy of .env.example that has these filled in. It needs no engine."""
    program = find_program("docker-compose", "COUNTERPROOF_COMPOSE")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    lines = "".join(f"{name}={value}\n" for name, value in variables.items())
    (folder / ".env").write_text((ROOT / ".env.example").read_text() + lines)
    command = [program, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


class Composition:
    def __init__(self, folder, **variables):
        self.folder, self.secrets = folder, new_secrets()
        done = configure(folder, self.secrets | variables)
        assert done.returncode == 0, done.stderr
        self.services = json.loads(done.stdout)["services"]
        self.postgres, self.redis, self.port = Postgres(), Redis(), free_port()
        self.address = f"http://{HOST}:{self.port}"
        self.installation = Installation(folder / "data")
        self.installation.environment |= self._variables("web")
        self.processes, self.logs = [], []

    def __enter__(self):
        """The two servers. Only their addresses and folders are the test's own."""
        self.postgres.password = self._variables("postgres")["POSTGRES_PASSWORD"]
        placed = self.postgres.command
        self.postgres.command = lambda: placed() + self._command("postgres")[1:]
        self.redis.command = lambda: [self.redis.program, *self._command("redis")[1:], "--bind", HOST]
        self.redis.answers = lambda: self.is_healthy("redis")
        with ExitStack() as undo:
            undo.enter_context(self.postgres)
            undo.enter_context(self.redis)
            undo.callback(self._kill)
            with psycopg.connect(self.postgres.url_of("postgres"), autocommit=True) as server:
                server.execute(
                    f"CREATE DATABASE {self._variables('postgres')['POSTGRES_USER']}"
                )  # as its image does
            self.undo = undo.pop_all()
        return self

    def __exit__(self, *exception):
        self.undo.close()

    def up(self, name):
        for _ in range(self.services[name].get("deploy", {}).get("replicas", 1)):
            self.logs.append(self.folder / f"{name}-{len(self.logs)}.log")
            with self.logs[-1].open("w") as log:
                options = {"stdout": subprocess.DEVNULL, "stderr": log, "start_new_session": True}
                self.processes.append(subprocess.Popen(self._command(name), **self._place(name), **options))

    def is_healthy(self, name):
        form, *words = map(self._local, self.services[name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if form == "CMD-SHELL" else words
        return (
            subprocess.run(command, **self._place(name), capture_output=True, timeout=PATIENCE).returncode
            == 0
        )

    def log(self):
        return "".join(path.read_text() for path in self.logs)

    def require_running(self):
        assert [process.poll() for process in self.processes] == [None] * len(self.processes), self.log()
        return True

    def _kill(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _command(self, name):
        return [self._local(word) for word in self.services[name]["command"]]

    def _variables(self, name):
        return {key: self._local(value) for key, value in self.services[name]["environment"].items()}

    def _place(self, name):
        programs = [
            Path(sys.executable).parent,
            self.postgres.program.resolve().parent,
            self.redis.program.parent,
        ]
        path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
        return {
            "cwd": self.folder,
            "env": self.installation.environment | self._variables(name) | {"PATH": path},
        }

    def _local(self, text):
        ports = {"5432": self.postgres.port, "6379": self.redis.port, "8000": self.port}
        text = re.sub(r"(?<=@)(postgres|redis)(?=:)|0\.0\.0\.0", HOST, text)
        return re.sub(r"\b(5432|6379|8000)\b", lambda found: str(ports[found[0]]), text)
