"""A report's limits, written from the facts of its run."""

from collections.abc import Iterator
from dataclasses import dataclass

from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.deriving.study.document import sampled_from
from evalsite.campaigns.words import usage
from evalsite.campaigns.words.cautions import Conduct, cautions_from
from evalsite.campaigns.words.wording import counted, listed, share
from solver.access import Access
from solver.protocol import Protocol
from solver.states import State
from solver.threats.semantic import Semantic
from solver.validity.spec import Oracle


@dataclass(frozen=True)
class OfCases:
    """A limit that starts with a count of cases."""

    count: int
    remark: str
    filters: Document | None
    """The gallery's, for those cases."""

    @property
    def sentence(self) -> str:
        return f"{counted(self.count, 'case')} {self.remark}"


def limits_from(facts: Document, protocol: Protocol) -> list[str]:
    """What a reader of the headline should know before relying on it, gravest first."""
    return [
        *(each.sentence for each in of_cases(facts)),
        *facts["notices"],
        *(f"{each['title']}: {each['message']}" for each in facts["preflight"] if each["level"] != "ok"),
        *_merged(facts["unanswered_diagnostics"]),
        *_of_searches(facts, protocol),
        *_of_padding(facts, protocol),
        *_of_proofs(facts, protocol),
        *_of_draws(facts, protocol),
        *usage.sentences(usage.Usage(**facts["held_out"])),
        *_of_validity(facts["validity"], protocol),
        *of_study(facts, protocol),
    ]


def of_study(facts: Document, protocol: Protocol) -> list[str]:
    study = facts["study"]
    if study is None:
        return []
    return cautions_from(Conduct(**study["conduct"]), protocol.validity, sampled_from(facts["sampled"]))


def of_cases(facts: Document) -> list[OfCases]:
    stopped = facts["status"] == "cancelled"
    alarm = "where a recheck disagreed with the record. Trust no figure until that is explained."
    by_state = {
        State.CONFLICT: "with both a proof and a witness. Trust no certificate here until that is explained.",
        State.PENDING: "never finished: the campaign was cancelled." if stopped else "not finished yet.",
        State.ERROR: "where the work failed, so that nothing is known.",
        State.UNBROKEN: "with no valid failure found and no proof. A stronger search may still succeed.",
    }
    unsaved = (
        "still contested with every saved failure judged, because the search counted more than it saved."
    )
    attested = "certified on HiGHS's word alone, within its numerical tolerances."
    least = "with a least distance that rests on the solver's word. No audit rechecks those."
    found = [
        OfCases(facts["alarms"], alarm, {"review": "disagreed"}),
        *(OfCases(facts["states"][state], remark, {"state": state}) for state, remark in by_state.items()),
        OfCases(facts["awaiting_regeneration"], unsaved, {"awaits": "regeneration"}),
        OfCases(facts["solver_attested"], attested, {"state": State.CERTIFIED, "attested": True}),
        OfCases(facts["distance_floors"], least, None),
    ]
    return [each for each in found if each.count]


def _merged(limits: list[str]) -> list[str]:
    """Those that open with the same sentence become one: a single fault usually shows as several signs."""
    rests: dict[str, list[str]] = {}
    for limit in limits:
        opening, stop, rest = limit.partition(". ")
        rests.setdefault(opening + stop, []).append(rest)
    return [opening + " ".join(each) for opening, each in rests.items()]


def _of_searches(facts: Document, protocol: Protocol) -> Iterator[str]:
    if not facts["provable"] and not facts["states"][State.CERTIFIED]:
        yield "No search here can prove anything: each can only lower the ceiling, and the floor stays at 0%."
    if protocol.threat.access is not Access.GRADIENTS:
        yield f"The attacker saw only the system's {protocol.threat.access}. One who knows more may do better."
    if short := facts["cut_short"]:
        yield f"In {counted(short, 'unbroken case')} the cap on passes or the time limit cut an attack short."
    if missed := (facts.get("curves", {}).get("accuracy") or {}).get("broken_only_by_sweeps"):
        yield f"Sweeps broke {counted(missed, 'more case')} within the threat, so the ceiling is too high by that many."
    if rejected := facts["rejected_originals"]:
        yield f"The system rejects {counted(rejected, 'untouched input')}, and gets no credit for those."


def _of_padding(facts: Document, protocol: Protocol) -> Iterator[str]:
    threat, states = protocol.threat, facts["states"]
    has_failures = states[State.BROKEN] or states[State.CONTESTED]
    if has_failures and isinstance(threat, Semantic) and threat.can_show_padding:
        yield (
            f"These transforms can bring {threat.describe_padding()} into the frame, and a failure may be due to "
            "that alone. If the deployment's images have other borders, run a clone with another padding."
        )


def _of_proofs(facts: Document, protocol: Protocol) -> Iterator[str]:
    if not facts["states"][State.CERTIFIED]:
        return
    stages = [stage.describe() for stage in protocol.system.stages]
    covered = f"the model behind {listed(stages)}" if stages else "the model alone"
    yield f"The proofs cover {covered}. Any other stage of a deployment, such as decoding or resizing, is outside them."
    yield (
        "The proofs treat the system's arithmetic as exact. The float32 rounding of a real run is outside them, "
        "and could matter where a proved margin is tiny."
    )


def _of_draws(facts: Document, protocol: Protocol) -> Iterator[str]:
    failure = protocol.failure
    if not protocol.system.is_random:
        return
    yield (
        f"Originals and chosen candidates were each measured on {failure.draws:,} draws that no search had seen. "
        f"With {share(failure.confidence)} confidence, none was wrongly called failing."
    )
    if reused := facts["draws_reused"]:
        yield f"In {counted(reused, 'case')} a later candidate met the same draws again, under wider limits."


def _of_validity(validity: Document, protocol: Protocol) -> Iterator[str]:
    if labels := validity["labels_collected_elsewhere"]:
        yield (
            f"People's labels for {counted(labels, 'candidate')} were collected elsewhere. "
            "Nothing here shows who gave them, or whether they were blind."
        )
    if protocol.oracle is Oracle.ASSUMED:
        yield f"Every {'other ' * bool(labels)}allowed change is assumed to keep the true label; nobody looked."
    if rule := protocol.rule:
        yield f"Validity rests on the rule that {rule.describe()}. It checks nothing else, and people might disagree."
    if doubted := validity["doubted_originals"]:
        yield f"The rule does not accept {counted(doubted, 'untouched original')}, whose changes all stay uncertain."
    if proxy := protocol.validity.proxy:
        yield f"A proxy, {proxy.describe()}, only orders the failures that readers get. It gives no verdict."
