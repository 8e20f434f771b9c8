"""How often a campaign's held-out cases have been used, in numbers and in words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """A use counts if it touched any of the cases. No campaign is named, so anyone may be shown this."""

    cases: int
    """Distinct by content."""
    uses: int
    """In all, by every campaign of this installation."""
    uses_before: int
    """Before this campaign was frozen."""
    own_uses: int
    """Its launch and its amendments. None yet for a draft."""
    campaigns: int
    most_for_a_case: int
    cases_used_before: int
    development_cases: int
    """How many of the cases have ever served as development cases."""
    is_trial: bool = False


def sentences(usage: Usage) -> list[str]:
    if usage.is_trial:
        return ["This is a trial on development cases, so its figures are not a held-out result."]
    told = [_in_all(usage), _earlier(usage), _developed(usage)]
    return [sentence for sentence in told if sentence]


def is_worn(usage: Usage) -> bool:
    """Whether the system or its attacks may have been tuned on these cases before the freeze."""
    return not usage.is_trial and bool(usage.uses_before or usage.development_cases)


def _in_all(usage: Usage) -> str:
    if not usage.uses:
        return "No campaign here has reported on these held-out cases before."
    if usage.uses == usage.own_uses == 1:
        return "The held-out set has been used once, by this campaign."
    if usage.uses == usage.own_uses:
        return f"The held-out set has been used {_times(usage.uses)}, by this campaign and its further work."
    by = "another campaign" if usage.campaigns == 1 else f"{usage.campaigns:,} campaigns"
    most = f"; no case more than {_times(usage.most_for_a_case)}" * (usage.most_for_a_case < usage.uses)
    return f"The held-out set has been used {_times(usage.uses)}, by {by}{most}."


def _earlier(usage: Usage) -> str:
    if not usage.uses_before:
        return "This campaign was the first." if usage.uses > usage.own_uses else ""
    when = (
        f"before this campaign was frozen, {_times(usage.uses_before)} in all"
        if usage.own_uses
        else "already"
    )
    had = "had" if usage.own_uses else "has" if usage.cases_used_before == 1 else "have"
    return (
        f"{_share(usage.cases_used_before, usage.cases)} {had} been used {when}. "
        "A defence that was adjusted after seeing those results may look better here than on new cases."
    )


def _developed(usage: Usage) -> str:
    if not usage.development_cases:
        return ""
    return f"{_share(usage.development_cases, usage.cases)} also served for development in another campaign."


def _share(count: int, cases: int) -> str:
    if count < cases:
        return f"{count:,} of its {cases:,} cases"
    return "Its one case" if cases == 1 else f"All {cases:,} of its cases"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
