"""report.json: a campaign's facts, with all that follows from them.

Beside those of `counts.case_counts`, and those that are records of `campaigns.deriving`, the facts are:

- `sampled`, and `frozen.sampled`: the interval from a judged sample, or None.
- `cut_short`: unbroken cases with an attempt, not of the generic suite, that stopped at the cap or the time limit.
- `distance_floors`: cases with a proved least distance.
- `alarms` and `flagged`: cases with a recheck that disagreed, and with a flag that was not cleared.
- `sign_offs`: the facts of the log's sign-offs, with who and when.
- `draws_reused`: cases whose chosen candidate was measured on draws that an earlier one had met.
- `validity.doubted_originals`: cases whose original the rule found invalid or uncertain.
- `within_claim`: see `claim.ruling_on`.
- `evidence`: what the version is made of. `entry` is the hash of the last log entry among `EVIDENCE_EVENTS`,
  `judgments` leaves out the training, and `disagreements` counts the rechecks that disagreed.
- `examples` and `case_lists`: see the modules of those names.
"""

from dataclasses import asdict

from evalsite.audit.reporting import opening
from evalsite.bundle_format.layout import RENDERER
from evalsite.campaigns.deriving import claim
from evalsite.campaigns.deriving.counts import Document, accuracy_of
from evalsite.campaigns.deriving.study.document import sampled_from
from evalsite.campaigns.deriving.version import version_from
from evalsite.campaigns.words import limits, wording
from solver.protocol import Protocol
from solver.states import State

FORMAT = 1


def document_from(facts: Document, protocol: Protocol) -> Document:
    """Whatever it adds it replaces, so `facts` may be a finished document."""
    answer = claim.ruling_on(facts, protocol)
    added = {
        "format": FORMAT,
        "renderer": RENDERER,
        "version": version_from(facts["protocol_sha256"], facts["evidence"]),
        "opening": opening.sentence(facts, protocol),
        **_outcome(facts, protocol),
        "clean_accuracy": accuracy_of(facts).share(sum(facts["correct"].values())),
        "limits": limits.limits_from(facts, protocol),
        "claim": asdict(answer) if answer else None,
    }
    replaced = {
        "frozen": facts["frozen"] | _outcome(facts["frozen"], protocol),
        "validity": facts["validity"] | _validity(protocol),
        "study": facts["study"] and facts["study"] | {"limits": limits.of_study(facts, protocol)},
    }
    return added | {key: replaced.get(key, value) for key, value in facts.items() if key not in added}


def _outcome(standing: Document, protocol: Protocol) -> Document:
    accuracy, states = accuracy_of(standing), standing["states"]
    return {
        "headline": wording.headline_from(protocol, accuracy, sampled_from(standing["sampled"])),
        "robust_accuracy": {
            "floor": accuracy.share(accuracy.floor),
            "ceiling": accuracy.share(accuracy.ceiling),
            "uncontested_ceiling": accuracy.share(accuracy.uncontested_ceiling),
            "sampled": standing["sampled"],
        },
        "failure_rate": accuracy.share(states[State.CLEAN_FAILURE] + states[State.BROKEN]),
    }


def _validity(protocol: Protocol) -> Document:
    proxy = protocol.validity.proxy
    return {
        "oracle": protocol.oracle.value,
        "rule": wording.validity_rule(protocol),
        "proxy": proxy.describe() if proxy else None,
    }
