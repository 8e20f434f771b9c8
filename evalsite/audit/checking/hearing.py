"""Settles each of a study's items again from its raw judgments."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict

from adjudication.choices import Choice
from adjudication.settling import Basis, Settlement, settle
from evalsite.audit.checking.account import Account, Kind, shown
from evalsite.audit.checking.differences import differences, plain
from evalsite.bundle_format import layout
from evalsite.bundle_format.documents import StudyDescription
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import ItemRecord, JudgmentRecord, ResolutionRecord
from evalsite.campaigns.deriving.study.designs import design_of
from evalsite.campaigns.deriving.study.evidence import ADJUDICATOR, EXTRA, FIRST, QUESTION, spelt
from solver.protocol import document_hash

HASHES = "artifact_sha256", "stimulus_sha256", "reference_sha256"
SURPLUS = "surplus"
ROUNDS = FIRST, EXTRA, ADJUDICATOR, SURPLUS


class Hearing:
    """A study's tables. They grow with people's work, not with the machines', so they are held whole."""

    def __init__(self, bundle: Bundle, study: StudyDescription) -> None:
        self.bundle, self.study = bundle, study
        self.design = design_of(bundle.protocol.validity)
        self.readers = {each.reader: each for each in bundle.rows(layout.READERS)}
        self.excluded = {name for name, each in self.readers.items() if each.excluded}
        self.items = {each.item: each for each in bundle.rows(layout.ITEMS)}
        self.questions = {key: each for key, each in self.items.items() if each.purpose == QUESTION}
        self.judgments = list(bundle.rows(layout.JUDGMENTS))
        self.on_item: dict[str, list[JudgmentRecord]] = defaultdict(list)
        for judgment in self.judgments:
            self.on_item[judgment.item].append(judgment)
        self.recorded = {each.item: each for each in bundle.rows(layout.RESOLUTIONS)}
        self.settlements = {key: found for key in self.questions if (found := self._settlement(key))}

    @property
    def resolutions(self) -> dict[str, Choice]:
        return {key: each.choice for key, each in self.settlements.items()}

    def votes(self, key: str) -> list[JudgmentRecord]:
        """Those that count, oldest first."""
        cast = (each for each in self.on_item.get(key, ()) if each.round in (FIRST, EXTRA))
        return [each for each in cast if each.reader not in self.excluded]

    def check(self, account: Account) -> None:
        for told in self._of_design():
            account.add(Kind.JUDGMENT, layout.STUDY, told)
        for key, judgments in self.on_item.items():
            for told in self._of_judgments(key, judgments):
                account.add(Kind.JUDGMENT, layout.JUDGMENTS.path, told, case_behind(key))
        for key in self.questions | self.recorded:
            for told in self._of_resolution(key):
                account.add(Kind.JUDGMENT, layout.RESOLUTIONS.path, told, case_behind(key))
        account.counts.update(judgments=len(self.judgments), settled=len(self.settlements))
        account.counts["unlogged"] = self._unlogged()

    def _unlogged(self) -> int:
        """How many judgments no entry of the log commits to, so that no head vouches for them."""
        at_lock, at_verdict = 0, {}
        for entry in self.bundle.rows(layout.LOG):
            if entry.event == "study-lock":
                at_lock = entry.facts["judgments"]
            elif entry.event == "verdict":
                at_verdict[entry.facts["key"]] = entry.facts["judgments"]
        seen, unlogged = Counter[str](), 0
        for position, each in enumerate(self.judgments):
            seen[each.item] += 1
            unlogged += position >= at_lock and seen[each.item] > at_verdict.get(each.item, 0)
        return unlogged

    def _settlement(self, key: str) -> Settlement | None:
        """An adjudicator's word counts only on an item that the votes leave disputed."""
        found = settle([vote.choice for vote in self.votes(key)], self.design.reads, self.design.rule)
        ruling = self.recorded.get(key)
        if found and found.basis is Basis.DISPUTED and ruling and self._is_in_force(ruling):
            return Settlement(ruling.choice, Basis.ADJUDICATED)
        return found

    def _is_in_force(self, ruling: ResolutionRecord) -> bool:
        """They must have answered for themselves first."""
        own = [each.round for each in self.on_item[ruling.item] if each.reader == ruling.adjudicator]
        return (
            ruling.basis is Basis.ADJUDICATED
            and own == [ADJUDICATOR]
            and ruling.adjudicator not in self.excluded
        )

    def _of_design(self) -> Iterator[str]:
        study, spec, classes = self.study, self.bundle.protocol.validity, self.bundle.campaign.classes
        claimed = {name: getattr(study, name) for name in ("classes", "classes_sha256", "unusable")}
        frozen = {"classes": classes, "classes_sha256": document_hash(classes), "unusable": spec.unusable}
        claimed["design"], frozen["design"] = (plain(asdict(each)) for each in (study.design, self.design))
        for each in differences(claimed, frozen):
            yield each.told("the protocol gives")
        for edition in study.editions:
            if document_hash([edition.instructions, edition.expertise, edition.examples]) != edition.sha256:
                yield f"Edition {edition.number} of the instructions has been altered: it no longer has its hash."
        if spec.instructions.strip() not in ("", study.editions[0].instructions):
            yield "The first edition of the instructions is not the protocol's."

    def _of_judgments(self, key: str, judgments: list[JudgmentRecord]) -> Iterator[str]:
        if (item := self.items.get(key)) is None:
            yield f"There are judgments of the item {key}, which the study does not have."
            return
        if len(
            {(each.reader, each.training_attempt * (key not in self.questions)) for each in judgments}
        ) < len(judgments):
            yield f"A reader has judged item {key} twice."
        for each in judgments:
            yield from (
                f"{each.reader}'s judgment of item {key} {told}" for told in self._of_judgment(each, item)
            )

    def _of_judgment(self, judgment: JudgmentRecord, item: ItemRecord) -> Iterator[str]:
        editions = {each.number: each.sha256 for each in self.study.editions}
        due = {name: getattr(item, name) for name in HASHES} | {
            "classes_sha256": self.study.classes_sha256,
            "mode": self.design.mode.value,
            "instructions_sha256": editions.get(judgment.edition),
        }
        for each in differences({name: getattr(judgment, name) for name in due}, due):
            yield f"was given on something else: its {each.told('the study has')}"
        if judgment.reader not in self.readers:
            yield "comes from nobody in the study."
        if judgment.round not in ROUNDS:
            yield f"is of the round {shown(judgment.round)}, and there is none such."
        if isinstance(judgment.choice, int) and not 0 <= judgment.choice < len(self.study.classes):
            yield f"chooses class {judgment.choice}, and there is none such."

    def _of_resolution(self, key: str) -> Iterator[str]:
        if key not in self.questions:
            yield f"It settles {key}, which is not one of the study's questions."
            return
        recorded, found, item = self.recorded.get(key), self.settlements.get(key), self.questions[key]
        is_open = recorded is None or recorded.basis is Basis.REOPENED
        claimed = Settlement(recorded.choice, recorded.basis) if recorded and not is_open else None
        if claimed != found:
            votes = ", ".join(f"{each.reader}: {spelt(each.choice)}" for each in self.votes(key)) or "none"
            yield f"Item {key} is recorded as {_told(claimed)}, but its judgments ({votes}) leave it {_told(found)}."
        elif (item.settled, item.disputed) != (bool(found), bool(found and found.basis is Basis.DISPUTED)):
            yield f"Item {key} is {_told(found)}, but {layout.ITEMS.path} marks it otherwise."


def case_behind(key: str) -> int | None:
    """Controls and training items have none."""
    kind, _, rest = key.partition("-")
    index = rest.partition("-")[0]
    return int(index) if kind in ("original", "candidate") and index.isdecimal() and len(index) < 19 else None


def _told(settlement: Settlement | None) -> str:
    return f"settled on {spelt(settlement.choice)} ({settlement.basis})" if settlement else "unsettled"
