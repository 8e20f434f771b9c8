"""A campaign's limits, written from the facts of its run."""

from collections.abc import Iterator

from evalsite.campaigns import diagnosing, held_out, validity
from evalsite.campaigns.models import Awaits, Campaign, Status
from evalsite.campaigns.results import Results
from evalsite.campaigns.studying.findings.cautions import cautions_of
from evalsite.campaigns.studying.findings.conduct import conduct_of
from evalsite.campaigns.wording import counted, share
from solver.access import Access
from solver.attacks.ledger import Stop
from solver.evidence import CleanOutcome
from solver.states import State, Validity
from solver.validity.rules import Rule
from solver.validity.spec import Oracle


def limits_of(campaign: Campaign, results: Results) -> list[str]:
    """What a reader of the headline should know before relying on it."""
    states, stopped = results.states, campaign.status == Status.CANCELLED
    by_count = [
        (
            states[State.CONFLICT],
            "with both a proof and a witness. Trust no certificate here until that is explained.",
        ),
        (
            states[State.PENDING],
            "never finished: the campaign was cancelled." if stopped else "not finished yet.",
        ),
        (states[State.ERROR], "where the work failed, so that nothing is known."),
        (
            states[State.UNBROKEN],
            "with no valid failure found and no proof. A stronger search may still succeed.",
        ),
        (
            results.awaiting[Awaits.REGENERATION],
            "still contested with every saved failure judged, because the search counted more than it saved.",
        ),
        (results.solver_attested, "certified on HiGHS's word alone, within its numerical tolerances."),
    ]
    counts = [f"{counted(count, 'case')} {remark}" for count, remark in by_count if count]
    return [
        *counts,
        *campaign.notices,
        *(f"{each['title']}: {each['message']}" for each in campaign.preflight if each["level"] != "ok"),
        *diagnosing.unanswered(campaign),
        *_search_limits(campaign),
        *_draw_limits(campaign),
        *held_out.sentences(held_out.usage_of(campaign)),
        *_validity_limits(campaign),
        *_reading_limits(campaign, results),
    ]


def _search_limits(campaign: Campaign) -> Iterator[str]:
    protocol = campaign.protocol
    if protocol.threat.access is not Access.GRADIENTS:
        yield f"The attacker saw only the system's {protocol.threat.access}. One who knows more may do better."
    stopped = campaign.cases.filter(
        state=State.UNBROKEN,
        attempts__baseline=False,
        attempts__details__stop__in=[Stop.CAP.value, Stop.TIME.value],
    )
    if short := stopped.values("pk").distinct().count():
        yield f"In {counted(short, 'unbroken case')} the cap on passes or the time limit cut an attack short."
    if rejected := campaign.cases.filter(clean_outcome=CleanOutcome.REJECTED).count():
        yield f"The system rejects {counted(rejected, 'untouched input')}, and gets no credit for those."


def _draw_limits(campaign: Campaign) -> Iterator[str]:
    failure = campaign.protocol.failure
    if not campaign.protocol.system.is_random:
        return
    yield (
        f"Originals and chosen candidates were each measured on {failure.draws:,} draws that no search had seen. "
        f"With {share(failure.confidence)} confidence, none was wrongly called failing."
    )
    if reused := campaign.cases.filter(chosen__measurement__earlier__gt=0).count():
        yield f"In {counted(reused, 'case')} a later candidate met the same draws again, under wider limits."


def _validity_limits(campaign: Campaign) -> Iterator[str]:
    protocol, labels = campaign.protocol, validity.labels_elsewhere(campaign)
    if labels:
        yield (
            f"People's labels for {counted(labels, 'candidate')} were collected elsewhere. "
            "Nothing here shows who gave them, or whether they were blind."
        )
    if protocol.oracle is Oracle.ASSUMED:
        yield f"Every {'other ' * bool(labels)}allowed change is assumed to keep the true label; nobody looked."
    if protocol.rule:
        yield from _rule_limits(campaign, protocol.rule)
    if proxy := protocol.validity.proxy:
        yield f"A proxy, {proxy.describe()}, only orders the failures that readers get. It gives no verdict."


def _rule_limits(campaign: Campaign, rule: Rule) -> Iterator[str]:
    yield f"Validity rests on the rule that {rule.describe()}. It checks nothing else, and people might disagree."
    doubted = campaign.cases.filter(verdict__validity__in=[Validity.INVALID.value, Validity.UNCERTAIN.value])
    if count := doubted.count():
        yield f"The rule does not accept {counted(count, 'untouched original')}, whose changes all stay uncertain."


def _reading_limits(campaign: Campaign, results: Results) -> list[str]:
    study = campaign.study
    return cautions_of(campaign, study, conduct_of(campaign, study), results.sampled) if study else []
