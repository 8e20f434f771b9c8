"""The `counterproof` command. A subcommand that is not listed here goes to Django."""

import argparse
import atexit
import gc
import importlib
import keyword
import os
import signal
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass

from evalsite.artifacts import outages
from evalsite.terminal import PlainStream, plain
from solver.errors import InputError
from solver.limits import limits_in_force

BAD_INPUT = 2
INTERRUPTED = 130
# One process uses one core. The numerical libraries read these when they are imported, and workers inherit them.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Command:
    """A module of `evalsite.commands`, with the functions `add_arguments` and `run`."""

    summary: str
    needs_site: bool = True


COMMANDS = {
    "serve": Command("Run the web server, workers and sweeper."),
    "web": Command("Run the web server only."),
    "worker": Command("Run workers only."),
    "sweeper": Command("Requeue the jobs of lost workers, and run none."),
    "health": Command("Check the database, the broker and the storage."),
    "run": Command("Run a campaign file and write its bundle. Run again, it resumes."),
    "audit": Command("Recheck a bundle, with no database.", needs_site=False),
    "export": Command("Write the bundle of a campaign in this installation."),
    "import": Command("Make a read-only copy of another installation's bundle."),
    "backup": Command("Write the database and every artifact to one file, while work goes on."),
    "restore": Command("Restore a backup into an empty installation, or repair artifacts from it."),
    "archive": Command("Put a campaign away, read-only, or bring it back."),
    "delete": Command("Delete an archived campaign for good."),
    "verify-artifacts": Command("Check every stored artifact against its hash."),
    "vnnlib": Command("Decide a VNN-LIB specification for an ONNX model.", needs_site=False),
    "agreement": Command("Measure agreement in a table of items, raters and labels.", needs_site=False),
}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
    os.environ.update(ONE_THREAD)
    collect_less_often()
    atexit.register(_end_quickly)
    name, *arguments = sys.argv[1:] or ["--help"]
    try:
        if name in ("-h", "--help"):
            print(_overview())
        elif name in COMMANDS:
            limits_in_force()  # a bad value stops the command now, and not at somebody's upload
            sys.exit(_run(name, arguments))
        else:
            importlib.import_module("django.core.management").execute_from_command_line(sys.argv)
    except Exception as error:
        if not (told := error if isinstance(error, InputError) else outages.behind(error)):
            raise
        print(plain(f"counterproof: {told}"), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def collect_less_often() -> None:
    """Imports and bulk rows make many objects that live on, and by default Python rescans them again and again."""
    gc.set_threshold(50_000, 20, 20)


def _end_quickly() -> None:
    """Python would take every imported module apart, which is a fifth of a short command's time."""
    if (registry := sys.modules.get("django.apps")) and registry.apps.ready:
        importlib.import_module("django.db").connections.close_all()  # the collector will not do it now
    gc.freeze()


def _run(name: str, arguments: list[str]) -> int:
    # Both signals unwind the command, so that it stops its workers. A shell may have set SIGINT to be ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if COMMANDS[name].needs_site:
        importlib.import_module("django").setup()
    command = importlib.import_module(
        f"evalsite.commands.{name.replace('-', '_')}{'_' * keyword.iskeyword(name)}"
    )
    parser = argparse.ArgumentParser(f"counterproof {name}", description=COMMANDS[name].summary)
    command.add_arguments(parser)
    with redirect_stdout(PlainStream(sys.stdout)):
        return int(command.run(parser.parse_args(arguments)))


def _overview() -> str:
    summaries = {name: command.summary for name, command in COMMANDS.items()}
    summaries |= {
        "signin": "Print a one-time sign-in link.",
        "resetpassword": "Print a one-time link that sets a new password.",
        "help": "List Django's own commands.",
    }
    lines = [f"  {name:<18}{summary}" for name, summary in summaries.items()]
    return "\n".join(["usage: counterproof COMMAND [--help]", "", *lines])
