"""Exact answers about one input: can it reach a target, how near, and how far. See docs/questions.md.

All but the options are imported on first use, because the web process needs only those.
"""

from typing import TYPE_CHECKING

from solver.lazy import lazy_exports
from solver.questions.options import Objective, SolveStatus, Tightening

if TYPE_CHECKING:
    from solver.questions.blur import blur_image
    from solver.questions.question import Answer, Blur, Neighbourhood, Point, Question
    from solver.questions.solving import solve
    from solver.questions.subject import Subject, require_answerable

__all__ = [
    "Answer",
    "Blur",
    "Neighbourhood",
    "Objective",
    "Point",
    "Question",
    "SolveStatus",
    "Subject",
    "Tightening",
    "blur_image",
    "require_answerable",
    "solve",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "solver.questions.blur": ("blur_image",),
        "solver.questions.question": ("Answer", "Blur", "Neighbourhood", "Point", "Question"),
        "solver.questions.solving": ("solve",),
        "solver.questions.subject": ("Subject", "require_answerable"),
    },
)
