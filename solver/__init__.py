"""The mathematics of Counterproof. It needs neither Django nor Celery, so it works from a notebook.

The names below are imported on first use, so that a light module such as `solver.errors` does not load numpy.
"""

from typing import TYPE_CHECKING

from solver.lazy import lazy_exports

if TYPE_CHECKING:
    from solver.adversarial.finding import find_adversarial_example
    from solver.adversarial.perturbations import (
        BlurringPerturbationFamily,
        L1NormBoundedPerturbationFamily,
        L2NormBoundedPerturbationFamily,
        LInfNormBoundedPerturbationFamily,
        PerturbationFamily,
        UnrestrictedPerturbationFamily,
    )
    from solver.adversarial.result import AdversarialResult
    from solver.batch import SolveRerunOption, batch_find_targeted_attack, batch_find_untargeted_attack
    from solver.questions.options import Objective, SolveStatus, Tightening

__all__ = [
    "AdversarialResult",
    "BlurringPerturbationFamily",
    "L1NormBoundedPerturbationFamily",
    "L2NormBoundedPerturbationFamily",
    "LInfNormBoundedPerturbationFamily",
    "Objective",
    "PerturbationFamily",
    "SolveRerunOption",
    "SolveStatus",
    "Tightening",
    "UnrestrictedPerturbationFamily",
    "batch_find_targeted_attack",
    "batch_find_untargeted_attack",
    "find_adversarial_example",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "solver.adversarial.finding": ("find_adversarial_example",),
        "solver.adversarial.result": ("AdversarialResult",),
        "solver.batch": ("SolveRerunOption", "batch_find_targeted_attack", "batch_find_untargeted_attack"),
        "solver.adversarial.perturbations": tuple(
            name for name in __all__ if name.endswith("PerturbationFamily")
        ),
        "solver.questions.options": ("Objective", "SolveStatus", "Tightening"),
    },
)
