"""Whether a certificate proves that a case cannot fail."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import ValidationError

from solver.certificate_format import cover, steps
from solver.certificate_format.container import Malformed, unpack
from solver.certificates.claim import Claim
from solver.certificates.following import open_rivals
from solver.certificates.lighting.walking import follow_cover
from solver.certificates.network import Network, Uncheckable
from solver.certificates.reading import read_network
from solver.certificates.sets import covered
from solver.evidence import Case
from solver.protocol import Protocol
from solver.system import System
from solver.threats import Threat


class Finding(StrEnum):
    CONFIRMED = "confirmed"
    NOT_CONFIRMED = "not confirmed"  # the advice is valid, but the bound was not reached
    MALFORMED = "malformed"  # or missing


@dataclass(frozen=True)
class Confirmation:
    finding: Finding
    reason: str = ""
    """A sentence, unless it is confirmed."""

    @property
    def confirmed(self) -> bool:
        return self.finding is Finding.CONFIRMED


def _follow_steps(claim: Claim, threat: Threat, case: Case, body: dict[str, Any]) -> Collection[int]:
    network, region = covered(claim.network, threat, case.original)
    return open_rivals(replace(claim, network=network), region, steps.Proof.model_validate(body))


# For each kind of certificate, a function that gives the rivals which it leaves standing.
KINDS: dict[str, Callable[[Claim, Threat, Case, dict[str, Any]], Collection[int]]] = {
    steps.KIND: _follow_steps,
    cover.KIND: follow_cover,
}


class Checker:
    """The set, the rivals and the network come from the protocol, the case and the system alone."""

    def __init__(self, protocol: Protocol, system: System, shape: tuple[int, ...]) -> None:
        self.protocol, self.system, self.shape = protocol, system, tuple(shape)

    def check(self, case: Case, certificate: bytes | None) -> Confirmation:
        if certificate is None:
            return Confirmation(Finding.MALFORMED, "The certificate is missing.")
        try:
            with np.errstate(all="ignore"):  # an overflow or a NaN ends as no bound
                standing = self._standing(case, certificate)
        except Malformed as error:
            return Confirmation(Finding.MALFORMED, f"The certificate is malformed: {error}.")
        except Uncheckable as error:
            return Confirmation(Finding.NOT_CONFIRMED, f"The certificate cannot be checked: {error}.")
        if standing:
            classes = ", ".join(map(str, sorted(standing)))
            return Confirmation(Finding.NOT_CONFIRMED, f"The certificate does not rule out class {classes}.")
        return Confirmation(Finding.CONFIRMED)

    def _standing(self, case: Case, certificate: bytes) -> Collection[int]:
        kind, body = unpack(certificate)
        if kind not in KINDS:
            raise Malformed("it is of an unknown kind")
        try:
            return KINDS[kind](self._claim(case), self.protocol.threat, case, body)
        except ValidationError as error:
            raise Malformed(error.errors()[0]["msg"].removeprefix("Value error, ")) from error
        except RecursionError as error:
            raise Malformed("its cuts go too deep") from error

    def _claim(self, case: Case) -> Claim:
        network, failure = self._network, self.protocol.failure
        if isinstance(network, str):
            raise Uncheckable(network)
        classes = len(network.output.bias)
        rivals = failure.rivals(case.label, classes)
        if classes < 2 or not all(0 <= each < classes for each in (case.label, *rivals)):
            raise Uncheckable("the model lacks an output for the label or for a rival")
        if case.original.shape != self.shape or not ((case.original >= 0) & (case.original <= 1)).all():
            raise Uncheckable("the original is not an image of the campaign's shape, on 0..1")
        # A margin between probabilities says nothing of the logits, but a rival that never wins has no margin.
        return Claim(network, rivals, 0.0 if network.drops_softmax else failure.margin)

    @cached_property
    def _network(self) -> Network | str:
        """Or why there is none, so that a large model is not read again for each case."""
        try:
            return read_network(self.system, self.shape)
        except Uncheckable as error:
            return str(error)
