"""Time and memory of importing a data set into the site's library, at two sizes and in several formats.

The memory is the peak of what is resident and backed by no file, above that of the process before it starts. It is
read from /proc, so this needs Linux. Exits with 1 unless both stay within their bounds.
"""

import argparse
import io
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

SIDE = 28
TIME_SLACK = 1.2
"""Ten times the images may take twelve times as long."""
MOST_BYTES_FOR_AN_EXAMPLE = 1500
"""Names and labels are held. The values are not: as float64, one image's are 6,272 bytes."""
FIXED_BYTES = 64 * 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[6_000, 60_000])
    parser.add_argument("--formats", nargs="+", choices=list(SAVERS), default=list(SAVERS))
    parser.add_argument("--repeats", type=int, default=3, help="the least time and the most memory count")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return _measure(arguments.measure)
    small, large = arguments.sizes
    print(f"| Format | {small:,} images, s | {large:,}, s | Ratio | {small:,}, MB | {large:,}, MB |")
    print("|---" * 6 + "|")
    verdicts = [_compare(name, small, large, arguments.repeats) for name in arguments.formats]
    sys.exit(not all(verdicts))


def _compare(name: str, small: int, large: int, repeats: int) -> bool:
    (quick, lean), (slow, full) = _best(name, small, repeats), _best(name, large, repeats)
    print(f"| {name} | {quick:.2f} | {slow:.2f} | {slow / quick:.1f} | {lean / 1e6:.0f} | {full / 1e6:.0f} |")
    return (
        slow / quick <= TIME_SLACK * large / small and full <= FIXED_BYTES + MOST_BYTES_FOR_AN_EXAMPLE * large
    )


def _best(name: str, count: int, repeats: int) -> tuple[float, float]:
    seconds, memory = zip(*(_imported(name, count) for _ in range(repeats)), strict=True)
    return min(seconds), max(memory)


def _imported(name: str, count: int) -> tuple[float, float]:
    """In a process and an installation of its own."""
    random = np.random.default_rng(count)
    images = random.integers(0, 256, (count, SIDE, SIDE), dtype=np.uint8)
    with tempfile.TemporaryDirectory() as scratch:
        SAVERS[name](Path(scratch), images, random.integers(0, 10, count, dtype=np.uint8))
        settings = {"COUNTERPROOF_HOME": f"{scratch}/home", "DJANGO_SETTINGS_MODULE": "evalsite.settings"}
        command = [sys.executable, "-m", "benchmarks.importing", "--measure", scratch]
        done = subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.PIPE)
    seconds, memory, imported = json.loads(done.stdout.splitlines()[-1])
    assert imported == count
    return seconds, memory


def _measure(folder: Path) -> None:
    import django

    django.setup()
    from evalsite import installation
    from evalsite.campaigns.inputs import depositing

    installation.prepare()
    labels = folder / "labels" if (folder / "labels").exists() else None
    samples, finished = [_anonymous_bytes()], threading.Event()
    threading.Thread(target=_watch, args=(samples, finished)).start()
    start = time.perf_counter()
    try:
        stored = depositing.add_data("inputs", folder / "inputs", "labels" if labels else "", labels, None)
    finally:
        finished.set()
    print(json.dumps([time.perf_counter() - start, max(samples) - samples[0], stored.count]))


def _watch(samples: list[int], finished: threading.Event) -> None:
    while not finished.wait(0.005):
        samples.append(_anonymous_bytes())


def _anonymous_bytes() -> int:
    return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _npz(folder: Path, images: np.ndarray, labels: np.ndarray) -> None:
    with (folder / "inputs").open("wb") as file:
        np.savez(file, images=images, labels=labels)


def _float_npz(folder: Path, images: np.ndarray, labels: np.ndarray) -> None:
    _npz(folder, images / 255, labels)


def _idx(folder: Path, images: np.ndarray, labels: np.ndarray) -> None:
    for name, array in (("inputs", images), ("labels", labels)):
        header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
        (folder / name).write_bytes(header + array.tobytes())


def _csv(folder: Path, images: np.ndarray, labels: np.ndarray) -> None:
    header = ",".join(["label", *(f"pixel{at}" for at in range(SIDE * SIDE))])
    rows = np.column_stack([labels, images.reshape(len(images), -1)])
    np.savetxt(folder / "inputs", rows, "%d", ",", header=header, comments="")


def _zip(folder: Path, images: np.ndarray, labels: np.ndarray) -> None:
    with zipfile.ZipFile(folder / "inputs", "w") as archive:
        for at, (image, label) in enumerate(zip(images, labels, strict=True)):
            archive.writestr(f"{label}/{at}.png", _png(image))


def _parquet(folder: Path, images: np.ndarray, labels: np.ndarray) -> None:
    import pyarrow
    import pyarrow.parquet

    pictures = [{"bytes": _png(image), "path": None} for image in images]
    pyarrow.parquet.write_table(pyarrow.table({"image": pictures, "label": labels}), folder / "inputs")


def _png(image: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return file.getvalue()


SAVERS: dict[str, Callable[[Path, np.ndarray, np.ndarray], None]] = {
    "NPZ": _npz,
    "NPZ-float64": _float_npz,
    "IDX": _idx,
    "CSV": _csv,
    "zip": _zip,
    "Parquet": _parquet,
}

if __name__ == "__main__":
    main()
