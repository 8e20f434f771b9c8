"""Time and peak memory of writing a bundle, as a folder and as a zip: python -m benchmarks.bundle [CASES ...]

Each is written by `counterproof export` in a process of its own, so the peak is the whole command's.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("counterproof"))
BUILD = """
import sys, django
django.setup()
from evalsite import installation
from benchmarks.large_campaign import large_campaign
installation.prepare()
large_campaign(int(sys.argv[1]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument(
        "--import", dest="imports", action="store_true", help="also import each zip elsewhere"
    )
    arguments = parser.parse_args()
    print("| Cases | Step | Seconds | Peak memory, MB |\n|---|---|---|---|")
    for cases in arguments.cases:
        with tempfile.TemporaryDirectory() as scratch:
            _measure_all(cases, Path(scratch), arguments.imports)


def _measure_all(cases: int, scratch: Path, imports: bool) -> None:
    home, packed = scratch / "home", str(scratch / "bundle.zip")
    _measure([sys.executable, "-c", BUILD, str(cases)], home)
    steps = [
        ("folder", ["export", "1", "--out", str(scratch / "bundle")], home),
        ("zip", ["export", "1", "--out", packed], home),
        *[("import", ["import", packed], scratch / "elsewhere")] * imports,
    ]
    for step, arguments, place in steps:
        seconds, megabytes = _measure([COMMAND, *arguments], place)
        print(f"| {cases:,} | {step} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


def _measure(command: list[str], home: Path) -> tuple[float, float]:
    environment = os.environ | {"COUNTERPROOF_HOME": str(home), "DJANGO_SETTINGS_MODULE": "evalsite.settings"}
    started = time.monotonic()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[:2]} failed.")
    return time.monotonic() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    main()
