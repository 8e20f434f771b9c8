"""`report.json`, built again from the evidence. Only the keys in `ON_TRUST` are copied from the bundle's own."""

from dataclasses import asdict, dataclass

from evalsite.audit.checking import diagnoses
from evalsite.audit.checking.differences import plain
from evalsite.audit.checking.hearing import Hearing
from evalsite.audit.checking.illustrating import examples_in
from evalsite.audit.checking.study_facts import beyond_training, study_facts
from evalsite.audit.checking.totals import Totals
from evalsite.audit.reporting.document import document_from
from evalsite.audit.reporting.rendering import linked_queries
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle
from evalsite.campaigns.deriving.counts import Document, case_counts
from evalsite.campaigns.deriving.expected import ExpectedAccuracy, expected_from
from evalsite.campaigns.deriving.ledger import Ledger
from evalsite.campaigns.deriving.rates import rates_from
from evalsite.campaigns.deriving.study.accuracy import judged_accuracy
from evalsite.campaigns.deriving.study.document import sampled_document
from solver.cost import Cost
from solver.sweeps import filing
from solver.sweeps.recomputing import curves_from

ON_TRUST = "study.enrolled", "study.adjudicators", "study.starved", "study.record.frame.created"
"""Who could still be offered an item, what they could not complete, and a clock time. `held_out` is on trust too,
but comes from `campaign.json`."""


@dataclass(frozen=True)
class Recount:
    bundle: Bundle
    totals: Totals
    hearing: Hearing | None
    claimed: Document

    def document(self) -> Document:
        facts = {
            **self._of_campaign(),
            **self._of_log(),
            **self._of_cases(),
            **self._of_searches(),
            **self._of_draws(),
            **self._of_validity(),
            **diagnoses.facts_of(self.bundle),
            "examples": examples_in(self.bundle, self.totals.examples, self.claimed["examples"]),
            "study": self.hearing and study_facts(self.hearing, self.totals.counts),
        }
        for place in ON_TRUST:
            _copy(place.split("."), self.claimed, facts)
        document = plain(document_from(plain(facts), self.bundle.protocol))
        queries = linked_queries(document, self.bundle.protocol)
        return {**document, "case_lists": self.totals.listing.lists(queries)}

    def _of_campaign(self) -> Document:
        facts = self.bundle.campaign
        named = "name", "status", "classes", "provable", "notices", "preflight", "held_out", "protocol_sha256"
        return {
            **{name: getattr(facts, name) for name in named},
            "frozen_at": facts.launched.isoformat(timespec="seconds"),
            "attacks": self.bundle.particulars.in_effect.model_dump(mode="json"),
            "amendments": [
                {"summary": each.summary, "sha256": each.sha256, "document": each.document}
                for each in self.bundle.rows(layout.AMENDMENTS)
            ],
        }

    def _of_log(self) -> Document:
        history = self.totals.history
        judgments = len(beyond_training(self.hearing)) if self.hearing else 0
        return {
            "evidence": {
                "entry": history.last_evidence,
                "judgments": judgments,
                "disagreements": history.disagreements,
            },
            "alarms": len(history.noted["disagreed"]),
            "flagged": len(history.noted["flagged"]),
            "sign_offs": history.sign_offs,
            "log_entries": history.last.number if history.last else 0,
            "log_head": history.last and history.last.sha256,
        }

    def _of_cases(self) -> Document:
        totals = self.totals
        counts = case_counts(totals.groups, any(self.bundle.rows(layout.AMENDMENTS)))
        sampled, frozen = (
            sampled_document(judged_accuracy(totals.places[name]).sampled) if totals.frame else None
            for name in ("state", "frozen_state")
        )
        named = {name: totals.counts[name] for name in ("cut_short", "distance_floors", "draws_reused")}
        return counts | named | {"sampled": sampled, "frozen": counts["frozen"] | {"sampled": frozen}}

    def _of_searches(self) -> Document:
        totals, bundle = self.totals, self.bundle
        return {
            "generic_suite": totals.advantage.total(),
            "cost": self._cost(),
            "curves": curves_from(
                bundle.protocol, totals.standings, bundle.manifest.files, bundle.read, totals.by_strength
            ),
        }

    def _cost(self) -> Document:
        bundle, spending = self.bundle, self.totals.spending
        lines = spending.lines(
            [(line["baseline"], line["method"]) for line in self.claimed["cost"]["by_method"]]
        )
        sweeps = sum(
            (result.cost for result in filing.results_in(bundle.manifest.files, bundle.read)), Cost()
        )
        ledger = Ledger(lines, spending.clean, diagnoses.cost_of(bundle), sweeps)
        return {
            **asdict(ledger.total),
            "seconds": ledger.seconds,
            **{
                name: asdict(getattr(ledger, name))
                for name in ("search", "validation", "diagnostics", "sweeps")
            },
            "by_method": list(map(asdict, lines)),
        }

    def _of_draws(self) -> Document:
        expected, within = self._expected("right_attacked"), self._expected("right_within_claim")
        answers = self.bundle.protocol.claim is not None and not self.bundle.campaign.trial
        claim = {"beyond": self.totals.counts["beyond_claim"], "expected": within and within.attacked.share}
        return {
            "expected_accuracy": expected and asdict(expected),
            "within_claim": claim if answers else None,
        }

    def _expected(self, attacked: str) -> ExpectedAccuracy | None:
        counts = self.totals.counts
        return expected_from(
            self.bundle.protocol.failure, counts["measured"], counts["right_clean"], counts[attacked]
        )

    def _of_validity(self) -> Document:
        totals, funnel = self.totals, self.totals.funnel.total()
        return {
            "validity": {
                "labels_collected_elsewhere": totals.counts["labels_elsewhere"],
                "doubted_originals": totals.counts["doubted_by_rule"],
                "sampled_cases": totals.sampled_cases,
            },
            "funnel": {
                **asdict(funnel.candidates),
                "cases": {"searched": funnel.searched, **asdict(funnel.cases), "unknown": funnel.unknown},
                "rates": asdict(rates_from(self.bundle.protocol, funnel, totals.funnel.drawn)),
            },
            "outcomes": asdict(totals.outcomes.total()),
        }


def _copy(path: list[str], claimed: Document, facts: Document) -> None:
    key, *rest = path
    if not rest:
        facts[key] = claimed[key]
    elif facts[key] is not None:
        _copy(rest, claimed[key], facts[key])
