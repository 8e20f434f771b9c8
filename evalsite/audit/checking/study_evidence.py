"""What a study's figures rest on, put together from a bundle's raw tables."""

from collections.abc import Iterator
from typing import Any

from evalsite.bundle_format import layout
from evalsite.bundle_format.cells import malformed
from evalsite.bundle_format.reader import Bundle, CaseFile
from evalsite.campaigns.deriving.study import evidence
from evalsite.campaigns.deriving.study.evidence import CandidateRow, CaseRow, Evidence, SampleFrame
from solver.evidence import Outcome


def evidence_in(bundle: Bundle) -> Evidence | None:
    """None if nobody reads for this campaign."""
    if (study := bundle.study) is None:
        return None
    frozen = {None, *(each.number for each in bundle.rows(layout.AMENDMENTS) if each.regeneration)}
    cases, candidates = [], list[CandidateRow]()
    for file in bundle.case_files():
        cases.append(_case(file))
        candidates.extend(_candidates(file, frozen))
    return Evidence(
        classes=study.classes,
        design=study.design,
        unusable=study.unusable,
        frame=_frame(bundle),
        readers=_narrowed(bundle, layout.READERS, evidence.ReaderRow),
        items=_narrowed(bundle, layout.ITEMS, evidence.ItemRow),
        judgments=_narrowed(bundle, layout.JUDGMENTS, evidence.JudgmentRow),
        resolutions=_narrowed(bundle, layout.RESOLUTIONS, evidence.ResolutionRow),
        cases=cases,
        candidates=candidates,
    )


def _frame(bundle: Bundle) -> SampleFrame | None:
    try:
        return SampleFrame.of(bundle.frame) if bundle.frame is not None else None
    except (KeyError, TypeError):
        raise malformed(layout.FRAME, "it should list the contested cases and the drawn") from None


def _narrowed(bundle: Bundle, table: layout.Table[Any], row: Any) -> list[Any]:
    return [row._make(getattr(record, name) for name in row._fields) for record in bundle.rows(table)]


def _case(file: CaseFile) -> CaseRow:
    case = file.case
    return CaseRow(
        case=case.case,
        label=case.label,
        clean_outcome=case.clean_outcome,
        prediction=case.clean_prediction,
        original=case.item,
        sampled=case.sampled,
        clean_fails=case.clean_fails,
        proved=any(attempt.outcome is Outcome.PROVED for attempt in file.attempts),
        failing=sum(attempt.failing for attempt in file.attempts),
        dismissed=sum(attempt.dismissed for attempt in file.attempts),
        finished=case.finished,
    )


def _candidates(file: CaseFile, frozen: set[int | None]) -> Iterator[CandidateRow]:
    labels = {label.artifact: label.choice for label in file.labels}
    for each in file.candidates:
        is_witness, is_random = each.feasible and each.failing, each.reading_inclusion is not None
        if is_witness or is_random:
            yield CandidateRow(
                case=each.case,
                item=each.item,
                artifact_sha256=layout.hash_in(each.artifact),
                witness=is_witness,
                frozen=each.amendment in frozen,
                random=is_random,
                prediction=each.prediction,
                rejected=each.rejected,
                labelled=each.artifact in labels,
                imported=labels.get(each.artifact),
            )
