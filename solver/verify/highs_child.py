"""The process in which HiGHS runs. It is started as a script, so that it imports only numpy and highspy.

It answers each pickled request on standard input with a pickled reply, and ends when its parent does.
"""

import os
import pickle
import signal
import sys
import threading
import time
from typing import Any

import highspy
import numpy as np

_PARENT_POLL_SECONDS = 0.2


def solve(request: dict[str, Any]) -> dict[str, Any]:
    """Each request gets a new solver, because a solver's time limit is cumulative."""
    highs = highspy.Highs()
    for option, value in {"output_flag": False, "threads": 1, **request["options"]}.items():
        _require_ok(highs.setOptionValue(option, value), f"the option {option}")
    # A warning here means that HiGHS has changed the model, so it is as bad as an error.
    _require_ok(highs.passModel(_model(request)), "the model")
    if highs.run() == highspy.HighsStatus.kError:
        raise RuntimeError("HiGHS failed while solving")
    info = highs.getInfo()
    has_point = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    return {
        "status": highs.getModelStatus().name,
        "point": np.array(highs.getSolution().col_value) if has_point else None,
    }


def _model(request: dict[str, Any]) -> highspy.HighsLp:
    model = highspy.HighsLp()
    model.num_row_, model.num_col_ = len(request["row_lower"]), len(request["cost"])
    model.col_cost_ = request["cost"]
    model.col_lower_, model.col_upper_ = request["column_lower"], request["column_upper"]
    model.row_lower_, model.row_upper_ = request["row_lower"], request["row_upper"]
    matrix = model.a_matrix_
    matrix.format_ = highspy.MatrixFormat.kRowwise
    matrix.start_, matrix.index_, matrix.value_ = request["starts"], request["indexes"], request["values"]
    if request["integral"].any():
        kinds = (highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger)
        model.integrality_ = [kinds[int(integral)] for integral in request["integral"]]
    return model


def _require_ok(status: highspy.HighsStatus, subject: str) -> None:
    if status != highspy.HighsStatus.kOk:
        raise RuntimeError(f"HiGHS did not accept {subject}")


def _exit_with(parent: int) -> None:
    """The main thread cannot notice a closed pipe while it is inside a solve."""
    while os.getppid() == parent:
        time.sleep(_PARENT_POLL_SECONDS)
    os._exit(0)


def serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # anything that HiGHS prints must stay out of the replies
    while True:
        request = pickle.load(sys.stdin.buffer)
        try:
            reply = solve(request)
        except RuntimeError as error:
            reply = {"error": str(error)}
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    try:
        serve(int(sys.argv[1]))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(0)
