"""All that a campaign can say of validity, for its pages and its report alike."""

from dataclasses import dataclass

from evalsite.campaigns.deriving.funnel import Funnel
from evalsite.campaigns.deriving.rates import Rates
from evalsite.campaigns.figures.funnels import funnel_of
from evalsite.campaigns.figures.rates import rates_of
from evalsite.campaigns.models import Campaign, ImportedLabel
from evalsite.campaigns.words.wording import counted, coverage_from, validity_rule
from solver.validity.spec import Oracle


@dataclass(frozen=True)
class ValidityFigures:
    funnel: Funnel
    rates: Rates
    labels_elsewhere: int
    """Artifacts with a label that people gave them outside this product."""


def figures_of(campaign: Campaign) -> ValidityFigures:
    funnel = funnel_of(campaign)
    return ValidityFigures(funnel, rates_of(campaign, funnel), labels_elsewhere(campaign))


def is_in_question(campaign: Campaign) -> bool:
    """Whether anything but an assumption speaks of validity."""
    return campaign.protocol.oracle is not Oracle.ASSUMED or bool(labels_elsewhere(campaign))


def labels_elsewhere(campaign: Campaign) -> int:
    labels = ImportedLabel.objects.filter(amendment__campaign=campaign).order_by()
    return labels.values("case", "artifact").distinct().count()


def rule_in_words(campaign: Campaign) -> str:
    return validity_rule(campaign.protocol)


def headline(funnel: Funnel) -> str:
    candidates, cases = funnel.candidates, funnel.cases
    if not candidates.feasible:
        return "No candidate lies inside the threat." if candidates.generated else "There are no candidates."
    if not candidates.feasible_failing:
        return f"The system fails on none of {counted(candidates.feasible, 'feasible candidate')}."
    known = "known or assumed" if candidates.assumed else "known"
    valid = f"{candidates.failing:,}, from {counted(cases.failing, 'case')}" if candidates.failing else "none"
    return (
        f"The system fails on {counted(candidates.feasible_failing, 'feasible candidate')}, "
        f"from {counted(cases.feasible_failing, 'case')}. The label is {known} to be kept in {valid}."
    )


def coverage(funnel: Funnel) -> str:
    cases = funnel.cases
    return coverage_from(funnel.searched, cases.label_preserving, cases.failing, funnel.unknown)
