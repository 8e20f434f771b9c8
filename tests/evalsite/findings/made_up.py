"""Studies written out by hand, with no database. Every case's label is 0, and the system answers 1 when it fails."""

from adjudication.design import Design
from adjudication.settling import Basis
from evalsite.campaigns.deriving.study import evidence as rows

LABEL = 0


class MadeUp:
    def __init__(self, design=Design(), unusable="invalid"):
        self.design, self.unusable, self.frame, self.excluded = design, unusable, None, set()
        self.items, self.judgments, self.resolutions, self.cases, self.candidates = [], [], [], [], []

    def case(self, failing=1, outcome="correct", original=LABEL, sampled=False):
        """Two further readers agree on its `original`, unless that is "unread"."""
        index, wrong = len(self.cases), outcome == "wrong"
        key = f"original-{index}"
        self.cases.append(
            rows.CaseRow(index, LABEL, outcome, int(wrong), key, sampled, wrong, False, failing, 0, True)
        )
        if original != "unread":
            self.read(key, {"O": original, "P": original}, original)

    def candidate(self, votes=None, settled="unread", *, fails=True, random=False, frozen=True, **more):
        """Of the last case. `more` has an `imported` label, or marks for its judgments."""
        key, label = str(len(self.candidates)), ("imported" in more, more.pop("imported", None))
        self.candidates.append(
            rows.CandidateRow(len(self.cases) - 1, key, "", fails, frozen, random, int(fails), False, *label)
        )
        if votes:
            self.read(key, votes, settled, **more)

    def read(self, key, votes, settled, purpose="question", expected=None, blind=True, elsewhere=False):
        """Reader J is the adjudicator, whose ruling is `settled`."""
        self.items.append(rows.ItemRow(key, purpose, expected))
        counted = 0
        for reader, choice in votes.items():
            round_ = "adjudicator" if reader == "J" else "first" if counted < self.design.reads else "extra"
            counted += reader not in self.excluded
            self.judgments.append(rows.JudgmentRow(key, reader, round_, choice, blind, elsewhere))
        if settled != "unread":
            basis, by = (Basis.ADJUDICATED, "J") if "J" in votes else (Basis.MAJORITY, "")
            self.resolutions.append(rows.ResolutionRow(key, settled, basis, by))

    def evidence(self):
        names = sorted({each.reader for each in self.judgments})
        readers = [rows.ReaderRow(name, "team", name == "J", None, name in self.excluded) for name in names]
        tables = readers, self.items, self.judgments, self.resolutions, self.cases, self.candidates
        return rows.Evidence(["a", "b", "c"], self.design, self.unusable, self.frame, *tables)
