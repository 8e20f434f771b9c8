"""Which stand-in a stage's backward pass uses."""

from solver.system.stages import Stage

NONE = "none"
"""Every stage keeps its true derivative, as a generic attack would find it."""
PREFERRED = "preferred"


def surrogate_name(stage: Stage, wanted: str) -> str | None:
    """`wanted` if the stage offers it, or else its most promising. None stands for the true derivative."""
    offered = [] if wanted == NONE else list(stage.surrogates())
    if wanted in offered:
        return wanted
    return next(iter(offered), None) if stage.obstacle else None
