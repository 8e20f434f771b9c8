"""A study's evidence, read from the database."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Max, Q, Sum

from adjudication.choices import Choice, from_columns
from adjudication.models import Judgment, Resolution, Study
from adjudication.settling import Basis
from evalsite.campaigns.deriving.study.accuracy import Group, Sampled, judged_accuracy, place_of
from evalsite.campaigns.deriving.study.evidence import (
    CandidateRow,
    CaseRow,
    Evidence,
    ItemRow,
    JudgmentRow,
    ReaderRow,
    ResolutionRow,
    SampleFrame,
)
from evalsite.campaigns.models import Attempt, Campaign, Candidate, Case, Frame, ImportedLabel, JobKind
from evalsite.snapshot import snapshot
from solver.evidence import Outcome
from solver.states import State

TEAM = "team"
Rows = Iterator[tuple[Any, ...]]


class Tables:
    """Each method streams the fields of one kind of row, and then any further columns that it is asked for.

    Answers given after this is made are left out, so that every row refers only to rows that are there.
    """

    def __init__(self, campaign: Campaign, study: Study) -> None:
        self._campaign, self._study = campaign, study
        resolutions, judgments = (model.objects.filter(item__study=study) for model in (Resolution, Judgment))
        self._resolutions = resolutions.filter(
            pk__lte=resolutions.aggregate(last=Max("pk", default=0))["last"]
        )
        self._judgments = judgments.filter(pk__lte=judgments.aggregate(last=Max("pk", default=0))["last"])
        self._pseudonyms = {each.reader_id: each.pseudonym for each in study.enrolments.all()}

    def readers(self, *more: str) -> Rows:
        fields = "reader", "reader__outsider__origin", "adjudicator", "qualified", "excluded"
        for reader, origin, *rest in self._study.enrolments.values_list(*fields, *more):
            if reader in self._pseudonyms:
                yield self._pseudonyms[reader], origin or TEAM, *rest

    def items(self, *more: str) -> Rows:
        return self._study.items.order_by("pk").values_list("key", "purpose", "expected", *more).iterator()

    def judgments(self, *more: str) -> Rows:
        fields = "item__key", "reader", "round", "answer", "unusable", "blind", "elsewhere"
        rows = self._judgments.order_by("pk").values_list(*fields, *more)
        for item, reader, round_, answer, unusable, *rest in rows.iterator():
            yield item, self._pseudonyms[reader], round_, from_columns(answer, unusable), *rest

    def resolutions(self, *more: str) -> Rows:
        rows = self._resolutions.order_by("pk").values_list(
            "item__key", "answer", "unusable", "basis", "by", *more
        )
        for item, answer, unusable, basis, by, *rest in rows.iterator():
            adjudicator = self._pseudonyms[by] if basis == Basis.ADJUDICATED else ""
            yield item, from_columns(answer, unusable), Basis(basis), adjudicator, *rest

    def cases(self, *more: str) -> Rows:
        work = self._work()
        fields = "pk", "index", "label", "clean_outcome", "prediction", "sampled", "clean_fails", "finished"
        for row in self._campaign.cases.values_list(*fields, *more).iterator():
            pk, index, label, outcome, prediction, sampled, clean_fails, finished, *rest = row
            found = (clean_fails, *work.get(pk, (False, 0, 0)), finished)
            yield index, label, outcome, prediction, f"{Case.KEY_PREFIX}{pk}", sampled, *found, *rest

    def candidates(self, *more: str) -> Rows:
        labels, regenerations = (
            self._imported_labels(),
            self._campaign.amendments.filter(jobs__kind=JobKind.REGENERATE),
        )
        frozen = {None, *regenerations.values_list("pk", flat=True)}
        wanted = Q(feasible=True, failing=True) | Q(assessment__inclusion__isnull=False)
        found = Candidate.objects.filter(wanted, case__campaign=self._campaign).order_by("pk")
        fields = "case__index", "pk", "artifact", "feasible", "failing", "assessment__inclusion"
        for row in found.values_list(
            *fields, "attempt__amendment", "prediction", "rejected", *more
        ).iterator():
            case, pk, artifact, feasible, failing, inclusion, amendment, prediction, rejected, *rest = row
            label = (case, artifact) in labels, labels.get((case, artifact))
            kind = feasible and failing, amendment in frozen, inclusion is not None
            yield case, str(pk), artifact, *kind, prediction, rejected, *label, *rest

    def _work(self) -> dict[int, tuple[bool, int, int]]:
        """By case id: whether it is proved, and its failing and dismissed candidates."""
        attempts = Attempt.objects.filter(case__campaign=self._campaign).order_by().values_list("case")
        totals = attempts.annotate(
            proofs=Count("pk", filter=Q(outcome=Outcome.PROVED)),
            failed=Sum("failing"),
            refused=Sum("dismissed"),
        )
        return {
            case: (proofs > 0, int(failing), int(dismissed)) for case, proofs, failing, dismissed in totals
        }

    def _imported_labels(self) -> dict[tuple[int, str], Choice]:
        labels = ImportedLabel.objects.filter(case__campaign=self._campaign)
        rows = labels.values_list("case__index", "artifact", "answer", "unusable")
        return {(case, artifact): from_columns(answer, unusable) for case, artifact, answer, unusable in rows}


@snapshot()
def evidence_of(campaign: Campaign, study: Study) -> Evidence:
    tables, frame = Tables(campaign, study), frame_of(campaign)
    return Evidence(
        classes=study.classes,
        design=study.design,
        unusable=campaign.protocol.validity.unusable,
        frame=SampleFrame.of(frame.document) if frame else None,
        readers=list(map(ReaderRow._make, tables.readers())),
        items=list(map(ItemRow._make, tables.items())),
        judgments=list(map(JudgmentRow._make, tables.judgments())),
        resolutions=list(map(ResolutionRow._make, tables.resolutions())),
        cases=list(map(CaseRow._make, tables.cases())),
        candidates=list(map(CandidateRow._make, tables.candidates())),
    )


def frame_of(campaign: Campaign) -> Frame | None:
    return Frame.objects.filter(campaign=campaign).first()


def sampled_from_states(campaign: Campaign, state_field: str) -> Sampled | None:
    """The sampling interval alone, from the stored states: cheap enough for a page that is polled."""
    stored = frame_of(campaign) if campaign.study_id and campaign.protocol.validity.judged_cases else None
    if stored is None:
        return None
    frame = SampleFrame.of(stored.document)
    cases = campaign.cases.order_by().values_list("index", "clean_outcome", state_field, "frozen_state")
    counts = Counter(
        (place_of(index, frame, state == State.BROKEN != frozen), outcome, state)
        for index, outcome, state, frozen in cases
    )
    return judged_accuracy({Group(*key[:2], State(key[2])): count for key, count in counts.items()}).sampled
