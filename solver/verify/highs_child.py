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
_BASIS_STATUSES = {int(status): status for status in highspy.HighsBasisStatus.__members__.values()}


def solve(request: dict[str, Any]) -> dict[str, Any]:
    """Each request gets a new solver, because a solver's time limit is cumulative."""
    highs = highspy.Highs()
    for option, value in {"output_flag": False, **request["options"], "threads": 1}.items():
        _require_ok(highs.setOptionValue(option, value), f"the option {option}")
    # A warning here means that HiGHS has changed the model, so it is as bad as an error.
    _require_ok(highs.passModel(_model(request)), "the model")
    if request["basis"]:
        highs.setBasis(_basis(*request["basis"]))  # one that is refused only costs a cold start
    failed = highs.run() == highspy.HighsStatus.kError
    if failed and request["basis"]:
        return solve({**request, "basis": None})
    if failed:
        raise RuntimeError("HiGHS failed while solving")
    return _reply(highs, is_linear=not request["integral"].any())


def _reply(highs: highspy.Highs, is_linear: bool) -> dict[str, Any]:
    info, solution, status = highs.getInfo(), highs.getSolution(), highs.getModelStatus()
    has_point = info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    optimum = info.objective_function_value if status == highspy.HighsModelStatus.kOptimal else -np.inf
    has_searched = not is_linear and info.valid and info.mip_node_count >= 0
    basis = highs.getBasis()
    return {
        "status": status.name,
        "point": np.array(solution.col_value) if has_point else None,
        "bound": info.mip_dual_bound if has_searched else optimum,
        "duals": np.array(solution.row_dual) if is_linear and solution.dual_valid else None,
        "basis": (_codes(basis.col_status), _codes(basis.row_status)) if is_linear and basis.valid else None,
    }


def _codes(statuses: list[highspy.HighsBasisStatus]) -> np.ndarray:
    return np.fromiter(map(int, statuses), np.int8)


def _basis(columns: np.ndarray, rows: np.ndarray) -> highspy.HighsBasis:
    basis = highspy.HighsBasis()
    basis.col_status = [_BASIS_STATUSES[code] for code in columns.tolist()]
    basis.row_status = [_BASIS_STATUSES[code] for code in rows.tolist()]
    return basis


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
