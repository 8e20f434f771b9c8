"""Private servers on free loopback ports, with their data in scratch folders. The system's own are never used."""

import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import redis

from tests.support.processes import has_ended, wait_until

HOST = "127.0.0.1"
PATIENCE = 120
INSTALLED_BY_CI = Path(__file__).parents[2] / ".tools" / "bin"


def find_program(name, variable, elsewhere=(), preferred=()):
    """Skips the test if it is absent, or fails it where COUNTERPROOF_REQUIRED_PROGRAMS names the program."""
    chosen = os.environ.get(variable)
    places = [chosen] if chosen else [*preferred, name, INSTALLED_BY_CI / name, *elsewhere]
    if program := next(filter(None, map(shutil.which, places)), None):
        return Path(program).absolute()
    reason = f"`{chosen or name}` was not found: install it, or set {variable} to its path"
    if name in os.environ.get("COUNTERPROOF_REQUIRED_PROGRAMS", "").split():
        pytest.fail(reason)
    pytest.skip(reason)


def free_port():
    """From below the range that the system hands out, so that no client takes it while its server restarts."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            return port


class Server:
    """Runs inside `with`. It keeps its port and its data across `stop` or `kill`, and `start`."""

    STOP = signal.SIGTERM

    def __init__(self):
        self.port, self.process, self.identity = free_port(), None, {}

    def __enter__(self):
        with ExitStack() as undo:
            self.folder = Path(tempfile.mkdtemp(prefix="counterproof-server-"))
            self.data = self.folder / "data"
            undo.callback(shutil.rmtree, self.folder, ignore_errors=True)
            undo.callback(self.discard)
            self.prepare()
            self.start()
            self.undo = undo.pop_all()
        return self

    def __exit__(self, *exception):
        self.undo.close()

    def prepare(self):
        self.data.mkdir()

    def start(self):
        log = self.folder / "log"
        with log.open("a") as file:
            options = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file, "cwd": self.folder}
            self.process = subprocess.Popen(list(map(str, self.command())), **options, **self.identity)
        deadline = time.monotonic() + PATIENCE
        while not self.answers():
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)

    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def stop(self):
        if self.is_running():
            self.process.send_signal(self.STOP)
            self.process.wait(PATIENCE)

    def kill(self):
        """As in a crash: neither the server nor a child of it gets to tidy up."""
        if not self.is_running():
            return
        self.process.send_signal(signal.SIGSTOP)  # so that it starts no more children
        children = psutil.Process(self.process.pid).children(recursive=True)
        for process in [*children, self.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        wait_until(lambda: all(map(has_ended, children)))

    def wipe(self):
        """Kill it and delete all that it held. After `start` it is as new."""
        self.kill()
        shutil.rmtree(self.data)
        self.prepare()

    def discard(self):
        self.kill()


class Postgres(Server):
    STOP = signal.SIGINT

    def __init__(self, durable=False):
        """Without `durable` it never waits for the disk, and still loses nothing when killed."""
        super().__init__()
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"), reverse=True)
        self.program, self.durable = find_program("postgres", "COUNTERPROOF_POSTGRES", debian), durable
        self.password = secrets.token_hex(16)
        if os.geteuid() == 0:  # it refuses to run as root
            user = next((user for user in pwd.getpwall() if user.pw_name == "postgres"), None)
            user = user or pwd.getpwnam("nobody")
            self.identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}

    def prepare(self):
        if self.identity:
            os.chown(self.folder, self.identity["user"], self.identity["group"])
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        command = [
            self.program.resolve().with_name("initdb"),
            self.data,
            "--username=counterproof",
            "--no-sync",
        ]
        command += ["--auth=password", "--pwfile=password", "--encoding=UTF8", "--locale=C"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self.identity)
        assert done.returncode == 0, done.stderr

    def command(self):
        options = [f"--listen_addresses={HOST}", f"--port={self.port}", "--unix_socket_directories="]
        return [self.program, "-D", self.data, *options, f"--fsync={self.durable}"]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url_of("postgres")):
            return True
        return False

    def discard(self):
        """Killing it would leave its shared memory behind."""
        if self.is_running():
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(PATIENCE)

    def url_of(self, database):
        return f"postgres://counterproof:{self.password}@{HOST}:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty one."""
        name = f"counterproof_{secrets.token_hex(6)}"
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url_of(name)


class Redis(Server):
    """It saves nothing, so every restart wipes it."""

    def __init__(self):
        super().__init__()
        self.program, self.databases = find_program("redis-server", "COUNTERPROOF_REDIS"), 0

    def command(self):
        return [self.program, "--bind", HOST, "--port", self.port, "--save", "", "--databases", 1000]

    def client(self):
        return redis.Redis(HOST, self.port, retry=None)

    def answers(self):
        with suppress(redis.ConnectionError), self.client() as client:
            return client.ping()
        return False

    def new_database(self):
        """The URL of an empty one."""
        self.databases += 1
        return f"redis://{HOST}:{self.port}/{self.databases}"


class Seaweed(Server):
    """An S3 endpoint at `url`, which admits only `access_key` with `secret_key`."""

    region = "us-east-1"

    def __init__(self):
        super().__init__()
        self.program = find_program("weed", "COUNTERPROOF_WEED")
        self.url = f"http://{HOST}:{self.port}"
        self.access_key, self.secret_key = secrets.token_hex(8), secrets.token_hex(16)
        self.ports = {f"{part}.port": free_port() for part in ("master", "volume", "filer")}
        self.ports |= {f"{part}.port.grpc": free_port() for part in ("master", "volume", "filer", "s3")}

    def prepare(self):
        super().prepare()
        keys = {"accessKey": self.access_key, "secretKey": self.secret_key}
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def command(self):
        options = self.ports | {
            "dir": self.data,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.raftHashicorp": "true",  # with these three it elects itself at once
            "master.heartbeatInterval": "50ms",
            "master.electionTimeout": "200ms",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 1000,
            "volume.minFreeSpace": 0,
            "volume.preStopSeconds": 0,
            "filer.localSocket": self.folder / "filer.sock",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.config": self.folder / "s3.json",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
        }
        return [self.program, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]

    def answers(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"{self.url}/healthz", timeout=5):
            volumes = f"http://{HOST}:{self.ports['master.port']}/dir/status"
            with direct.open(volumes, timeout=5) as reply:
                return json.load(reply)["Topology"]["Max"] > 0
        return False

    def discard(self):
        self.kill()
        for port in self.ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()

    def client(self):
        import boto3
        from botocore.config import Config

        keys = {"aws_access_key_id": self.access_key, "aws_secret_access_key": self.secret_key}
        config = Config(proxies={}, defaults_mode="legacy")
        return boto3.client("s3", self.region, endpoint_url=self.url, config=config, **keys)

    def new_bucket(self):
        """The name of an empty one."""
        name = f"counterproof-{secrets.token_hex(6)}"
        self.client().create_bucket(Bucket=name)
        return name
