"""Runs a model once with little memory and time. It is started as a script, and imports nothing of ours."""

import json
import resource
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime


def _limit(kind: int, amount: int) -> None:
    with suppress(ValueError, OSError):  # a lower limit is in force already
        resource.setrlimit(kind, (amount, amount))


def main() -> None:
    task, content = json.loads(sys.argv[1]), sys.stdin.buffer.read()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena, options.log_severity_level = False, 4
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_CPU, round(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]) + task["seconds"]))
    with suppress(OSError):  # only Linux tells this
        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        _limit(resource.RLIMIT_AS, held + task["bytes"])
    try:
        session = onnxruntime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=False
        )
        session.run(None, {task["input"]: np.zeros(task["shape"], task["type"])})
    except Exception as error:  # onnxruntime's errors share no base class
        print(str(error) or "bad_alloc")
        sys.exit(1)


if __name__ == "__main__":
    main()
