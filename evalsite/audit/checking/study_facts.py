"""The facts of a study in `report.json`, from its raw judgments."""

from collections.abc import Mapping
from dataclasses import asdict

from adjudication.agreement import agreement
from adjudication.settling import Basis
from evalsite.audit.checking.hearing import SURPLUS, Hearing
from evalsite.audit.checking.study_evidence import evidence_in
from evalsite.audit.checking.study_record import record_in
from evalsite.bundle_format import layout
from evalsite.bundle_format.records import JudgmentRecord
from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.deriving.study.document import document_of
from evalsite.campaigns.deriving.study.evidence import CONTROL, FIRST
from evalsite.campaigns.deriving.study.figures import figures_from

TRAINING = "training"


def study_facts(hearing: Hearing, counts: Mapping[str, int]) -> Document:
    """`counts` are those of `Totals`."""
    votes = [vote for key in hearing.questions for vote in hearing.votes(key)]
    shared = {
        "disputed": sum(each.basis is Basis.DISPUTED for each in hearing.settlements.values()),
        "excluded": len(hearing.excluded),
        "locked": hearing.study.locked,
    }
    evidence = evidence_in(hearing.bundle)
    assert evidence, "there is a study"
    return {
        "items": len(hearing.questions),
        "settled": len(hearing.settlements),
        "judgments": len(votes),
        "readers": _readers(votes),
        "unblinded_readers": _readers([vote for vote in votes if not vote.blind]),
        **shared,
        "design": asdict(hearing.design),
        "conduct": shared | _of_reads(hearing) | _of_running(hearing) | _of_cases(counts),
        "record": record_in(hearing, beyond_training(hearing)),
        "findings": document_of(figures_from(evidence)),
    }


def beyond_training(hearing: Hearing) -> list[JudgmentRecord]:
    return [each for each in hearing.judgments if hearing.items[each.item].purpose != TRAINING]


def _of_reads(hearing: Hearing) -> Document:
    reads = [
        each
        for each in beyond_training(hearing)
        if each.round != SURPLUS and each.reader not in hearing.excluded
    ]
    elsewhere = [each for each in reads if each.elsewhere]
    not_blind = [each for each in reads if not (each.blind or each.elsewhere)]
    known = {
        key for key, item in hearing.items.items() if item.purpose == CONTROL and item.expected is not None
    }
    first = [each for each in reads if each.item in hearing.questions and each.round == FIRST]
    alpha = agreement([(each.item, each.reader, each.choice) for each in first]).alpha
    return {
        **{"reads": len(reads), "readers": _readers(reads)},
        **{"not_blind": len(not_blind), "not_blind_readers": _readers(not_blind)},
        **{"elsewhere": len(elsewhere), "elsewhere_readers": _readers(elsewhere)},
        "reused": sum(each.reused is not None for each in reads),
        "control_reads": sum(each.item in known for each in reads),
        "editions_read_under": len({each.edition for each in reads}),
        **{"alpha": alpha.value, "alpha_reason": alpha.reason},
    }


def _of_running(hearing: Hearing) -> Document:
    readers = hearing.readers.values()
    return {
        "not_human_imports": sum(not each.human for each in hearing.bundle.rows(layout.LABEL_FILES)),
        "amendments": sum(each.amendment for each in hearing.study.events),
        "adjudicators": sum(each.adjudicator and each.active and not each.excluded for each in readers),
        "has_items": bool(hearing.items),
        "has_frame": hearing.bundle.frame is not None,
    }


def _of_cases(counts: Mapping[str, int]) -> Document:
    named = {name: counts[name] for name in ("misread", "pictures_not_failing")}
    return named | {"doubted_originals": counts["doubted_by_readers"]}


def _readers(judgments: list[JudgmentRecord]) -> int:
    return len({each.reader for each in judgments})
