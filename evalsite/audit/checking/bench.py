"""The bundle's own system, ready to run."""

import hashlib
from collections.abc import Iterable
from itertools import islice

import numpy as np

from evalsite.audit.checking import rounding
from evalsite.audit.checking.account import Account, Kind, explained, shown
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle
from solver.errors import InputError
from solver.evaluation import Evaluation
from solver.evaluation.particulars import CALIBRATION_CHUNK, EXAMPLES_TO_TELL_OUTPUTS
from solver.evidence import Case
from solver.models import load_model
from solver.records import attached_files
from solver.streams import Purpose, stream_for
from solver.system import System
from solver.system.assembly import calibrated_limit, looks_like_probabilities

NOTHING_RUN = "So no original, candidate or certificate could be checked."


def open_evaluation(bundle: Bundle) -> Evaluation:
    """A model is only ever data: ONNX, safetensors, or the name of a plug-in that is installed here."""
    protocol, facts, files = bundle.protocol, bundle.campaign, bundle.attached()
    rule = protocol.system.reject
    named = attached_files(rule, "system.reject.") if rule else {}
    seconds = [
        load_model(files[at], name) for at, name in named.items() if rule and name == rule.second_model()
    ]
    system = bundle.particulars.system(
        protocol, load_model(bundle.model_content(), facts.model.name), *seconds[:1]
    )
    return Evaluation(protocol, system, tuple(facts.data.shape), bundle.particulars, files)


def try_to_open(bundle: Bundle, account: Account) -> Evaluation | None:
    try:
        return open_evaluation(bundle)
    except Exception as error:
        kind = Kind.UNCHECKED if isinstance(error, InputError) else Kind.UNREADABLE
        account.add(kind, bundle.campaign.model.path, f"could not be run. {explained(error)} {NOTHING_RUN}")
        return None


def check_files(bundle: Bundle, account: Account) -> None:
    """The model and the attached files are the ones that the protocol froze."""
    protocol, facts = bundle.protocol, bundle.campaign
    frozen = {"system.model": protocol.system.model_sha256, **(protocol.file_hashes or {})}
    stored = {"system.model": facts.model, **facts.attached}
    for place in frozen.keys() ^ stored.keys():
        account.add(
            Kind.MODEL, layout.CAMPAIGN, f"It and the protocol disagree on whether {place} has a file."
        )
    for place, file in stored.items():
        with account.reading(file.path):
            if place in frozen and {found := bundle.sha256(file.path), file.sha256} != {frozen[place]}:
                told = f"The protocol froze {frozen[place]} for {place}, but"
                here = found if found != frozen[place] else f"{file.sha256} in {layout.CAMPAIGN}"
                account.add(
                    Kind.MODEL, file.path, f"It is not the file that was frozen. {told} it has {here}."
                )


def check_particulars(bundle: Bundle, evaluation: Evaluation, account: Account) -> None:
    """What was read from the system and the data at launch is read again."""
    spec, system = bundle.protocol.system, evaluation.referee.system
    first = list(islice(bundle.originals(), EXAMPLES_TO_TELL_OUTPUTS))
    tells = spec.outputs == "probabilities" if spec.outputs else looks_like_probabilities(system, first)
    if system.gives_probabilities != tells:
        account.add(Kind.PROTOCOL, layout.PARTICULARS, f"gives_probabilities should be {shown(tells)}.")
    limit, claimed = _limit(bundle, system), bundle.particulars.limit
    if not rounding.are_close(claimed, limit):
        told = f"The rejection limit is {shown(claimed)}, but calibrating it again gives {shown(limit)}."
        account.add(Kind.PROTOCOL, layout.PARTICULARS, told)
    account.counts["limits"] += limit is not None
    names = bundle.protocol.data.classes or map(str, range(system.model.class_count))
    if bundle.campaign.classes != list(names):
        account.add(
            Kind.PROTOCOL, layout.CAMPAIGN, "Its classes are not those of the protocol and the model."
        )
    if bundle.campaign.provable and not evaluation.can_prove:
        account.add(
            Kind.PROTOCOL, layout.CAMPAIGN, "It says that the verifier ran, but it cannot on this system."
        )


def blame_model(bundle: Bundle, account: Account) -> None:
    """Once the originals have been run, a cause that most of them share is named before its effects."""
    if 2 * (unlike := account.counts["other_outputs"]) > (originals := account.counts["originals"]):
        told = f"It gives other outputs than the recorded ones on {unlike:,} of {originals:,} originals."
        why = "This is not the model, or not the system, that the evidence came from."
        account.add(Kind.MODEL, bundle.campaign.model.path, f"{told} {why}")


def content_of(bundle: Bundle, path: str, kind: Kind, case: int | None, account: Account) -> bytes:
    """Of a file that is named by its hash. Judgments and the log refer to it by that name."""
    content = bundle.read(path)
    if (found := hashlib.sha256(content).hexdigest()) != layout.hash_in(path):
        account.add(kind, path, f"It has been replaced: its SHA-256 is now {found}.", case)
    return content


def _limit(bundle: Bundle, system: System) -> float | None:
    rule = bundle.protocol.system.reject
    if rule is None or rule.false_alarm_rate is None:
        return None
    cases, parts = bundle.originals(development=True), []
    while chunk := list(islice(cases, CALIBRATION_CHUNK)):
        parts.append(_suspicions(system, chunk, bundle.protocol.seed))
    return calibrated_limit(np.concatenate(parts), rule.false_alarm_rate)


def _suspicions(system: System, cases: Iterable[Case], seed: int) -> np.ndarray:
    streams = [stream_for(seed, case.index, Purpose.CALIBRATION) for case in cases]
    return np.asarray(system.respond(np.stack([case.original for case in cases]), streams).suspicion)
