"""Every choice of cases that the protocol or its seed fixes, made again."""

from collections.abc import Iterable
from typing import Any

from evalsite.audit.checking import restoring
from evalsite.audit.checking.account import MOST_OF_A_KIND, Account, Kind
from evalsite.audit.checking.differences import differences
from evalsite.audit.checking.restoring import Setting
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle, CaseFile
from evalsite.campaigns.deriving import reading_order
from solver.evidence import CleanOutcome
from solver.selection import development_cases, select_cases
from solver.states import State
from solver.statistics.funnel import sample_cases
from solver.validity.drawing import draw_cases
from solver.validity.spec import Oracle

MOST_EXAMPLES = 50_000_000


def check_cases(bundle: Bundle, account: Account) -> None:
    protocol, facts = bundle.protocol, bundle.campaign
    if facts.data.count > MOST_EXAMPLES:
        account.add(
            Kind.UNCHECKED, layout.CAMPAIGN, f"Data of {facts.data.count:,} examples is too large to check."
        )
        return
    development = development_cases(protocol.data.development, facts.data.count)
    due = (
        development
        if facts.trial
        else select_cases(protocol.data.cases, protocol.data.development, facts.data.count)
    )
    listed = {row.case: row.sampled for row in bundle.rows(layout.CASES)}
    _compare(layout.CASES.path, listed, due, account)
    if set_aside := [row.case for row in bundle.rows(layout.DEVELOPMENT)]:
        _compare(layout.DEVELOPMENT.path, set_aside, development, account)
    if bundle.particulars.cases != len(due) and not facts.trial:
        told = f"{bundle.particulars.cases:,} cases share the confidence, but the protocol has {len(due):,}."
        account.add(Kind.PROTOCOL, layout.PARTICULARS, told)
    if facts.has_study != (has_readers := protocol.oracle is Oracle.HUMAN and not facts.trial):
        account.add(Kind.PROTOCOL, layout.CAMPAIGN, "It and the protocol disagree on whether people judge.")
    sampled = sample_cases(due, protocol.validity.sampled_cases * has_readers, protocol.seed)
    for index in (index for index, claimed in listed.items() if claimed != (index in sampled)):
        account.add(Kind.CASES, layout.CASES.path, "Whether it is sampled is not what the seed gives.", index)


def _compare(path: str, listed: Iterable[int], due: Iterable[int], account: Account) -> None:
    listed, due = set(listed), set(due)
    for index in sorted(missing := due - listed)[:MOST_OF_A_KIND]:
        told = f"It is missing, though the protocol selects it ({len(missing):,} missing in all)."
        account.add(Kind.CASES, path, told, index)
    for index in sorted(listed - due):
        account.add(Kind.CASES, path, "The protocol does not select it.", index)


class Framing:
    """Works out which cases were contested when the searches ended, and which of them the seed draws."""

    def __init__(self, bundle: Bundle, setting: Setting) -> None:
        self.bundle, self.setting = bundle, setting
        entries = [(entry.event, entry.number) for entry in bundle.rows(layout.LOG)]
        is_due = bundle.campaign.has_study and setting.protocol.validity.judged_cases is not None
        self.entry = next((at for event, at in entries if is_due and event in ("finish", "cancel")), None)
        self.totals = dict.fromkeys(["cases", "standing", "unscored"], 0)
        self.contested: list[int] = []
        self.marked: dict[int, list[str]] = {}

    def add(self, file: CaseFile, account: Account) -> None:
        case = file.case
        if (case.drawn is None) != (self.entry is None) or (case.reading_order and not case.drawn):
            account.add(
                Kind.JUDGMENT, layout.CASES.path, "Its column drawn does not fit the frame.", case.case
            )
        if self.entry is None:
            return
        dossier = restoring.before_entry(file, self.setting, self.entry)
        is_scored = case.clean_entry is not None and case.clean_entry < self.entry
        is_right = is_scored and case.clean_outcome == CleanOutcome.CORRECT
        self.totals["cases"] += 1
        self.totals["unscored"] += not is_scored
        self.totals["standing"] += is_right and dossier.state not in (State.BROKEN, State.CLEAN_FAILURE)
        self.contested += [case.case] * (is_right and dossier.state is State.CONTESTED)
        if case.drawn:
            queue = reading_order.queue_of(dossier)
            self.marked[case.case] = [witness.artifact_id for witness in queue]
            if case.reading_order != [witness.pk for witness in queue]:
                account.add(
                    Kind.JUDGMENT, layout.CASES.path, "Its reading order is not the frozen one.", case.case
                )

    def check(self, account: Account) -> None:
        found = None if self.entry is None else self._document()
        claimed = self.bundle.frame and {
            key: value for key, value in self.bundle.frame.items() if key != "format"
        }
        for each in differences(claimed, found, "frame"):
            account.add(Kind.JUDGMENT, layout.FRAME, each.told("drawing it again gives"))
        for index in sorted({each["case"] for each in found["drawn"]} ^ self.marked.keys()) if found else ():
            account.add(
                Kind.JUDGMENT, layout.CASES.path, "Whether it is drawn is not what the seed gives.", index
            )
        account.counts["frames"] += found is not None

    def _document(self) -> dict[str, Any]:
        protocol = self.setting.protocol
        drawn = draw_cases(self.contested, protocol.validity.judged_cases or 0, protocol.seed)
        return {
            "protocol_sha256": self.bundle.campaign.protocol_sha256,
            "seed": protocol.seed,
            "size": protocol.validity.judged_cases,
            **self.totals,
            "contested": self.contested,
            "drawn": [{"case": index, "artifacts": self.marked.get(index)} for index in drawn],
        }
