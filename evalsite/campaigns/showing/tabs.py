"""A campaign's pages, in the few groups that its header shows."""

from dataclasses import dataclass

from django.urls import reverse

from evalsite.campaigns.models import Campaign
from solver.threats.ball import Ball


@dataclass(frozen=True)
class Tab:
    title: str
    url: str
    is_current: bool


@dataclass(frozen=True)
class Tabs:
    groups: list[Tab]
    """Each leads to its first page."""
    pages: list[Tab]
    """Those of the current group, if it has more than one."""


def tabs_of(campaign: Campaign, current: str, is_evaluator: bool) -> Tabs:
    groups = _of_draft(campaign) if campaign.is_draft else _of_launched(campaign, is_evaluator)
    if is_evaluator and not campaign.trial_of_id:
        groups["People and roles"] = {"people": "People and roles"}
    current = "setup" if campaign.is_draft and current == "result" else current
    pages = {group: _tabs(campaign, titles, current) for group, titles in groups.items()}
    return Tabs(
        [Tab(group, each[0].url, current in groups[group]) for group, each in pages.items() if each],
        next((each for group, each in pages.items() if current in groups[group] and len(each) > 1), []),
    )


def _of_draft(campaign: Campaign) -> dict[str, dict[str, str]]:
    may_develop = not campaign.is_text or campaign.trials.exists()
    return {"Set-up": {"setup": "Set-up"}, "Develop": _if(may_develop, develop="Develop")}


def _of_launched(campaign: Campaign, is_evaluator: bool) -> dict[str, dict[str, str]]:
    is_ball, is_own = isinstance(campaign.protocol.threat, Ball), not campaign.trial_of_id
    return {
        "Result": {"result": "Result"},
        "Cases": {"cases": "Cases"},
        "Validity": {"validity": "Validity"},
        "Study": _of_study(is_evaluator) if campaign.study_id else {},
        "Searches": {"searches": "Searches and cost"}
        | _if(is_ball, diagnostics="Diagnostics")
        | _if(campaign.trials.exists(), develop="Trials"),
        "Report": _if(is_own, report="Report", compare="Compare", bundle="Bundle"),
        "Review": {"review": "Review", "timeline": "Timeline"},
    }


def _of_study(is_evaluator: bool) -> dict[str, str]:
    outside = {"study-outside": "Outside readers"} if is_evaluator else {}
    return {"study": "Progress", "study-results": "Results", **outside, "study-protocol": "Protocol"}


def _if(condition: bool, **titles: str) -> dict[str, str]:
    return titles if condition else {}


def _tabs(campaign: Campaign, titles: dict[str, str], current: str) -> list[Tab]:
    return [
        Tab(title, reverse(f"campaigns:{name}", args=[campaign.pk]), name == current)
        for name, title in titles.items()
    ]
