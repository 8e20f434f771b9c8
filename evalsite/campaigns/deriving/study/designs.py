"""The design that a protocol gives its study. It needs no database, so an audit can repeat it."""

from adjudication.design import Design, Mode, Rule
from solver.validity.spec import ValiditySpec


def design_of(spec: ValiditySpec) -> Design:
    qualification = spec.qualification if spec.training else 0.0
    return Design(Mode(spec.mode), spec.reads, Rule(spec.disagreement), spec.controls, qualification)
