"""The ONNX operators that have a torch counterpart.

A builder reads a node's settings once and returns a function of the node's inputs, for one example.
An omitted input arrives as None. An unsupported variant raises NotImplementedError.
"""

from solver.models.operators import elementwise, layout, normalising, products, windows
from solver.models.operators.building import Builder, Operation

BUILDERS: dict[str, Builder] = (
    elementwise.BUILDERS | layout.BUILDERS | normalising.BUILDERS | products.BUILDERS | windows.BUILDERS
)

__all__ = ["BUILDERS", "Operation"]
