"""What the command says of a campaign, before and after its work."""

import sys
from pathlib import Path

from evalsite.campaigns.bridge import reuse
from evalsite.campaigns.figures import claims, funnels, results, validity
from evalsite.campaigns.figures.limits import limits_of
from evalsite.campaigns.models import Awaits, Campaign
from evalsite.campaigns.words import wording
from evalsite.terminal import plain


def warn(campaign: Campaign) -> None:
    warnings = [found for found in campaign.preflight if found["level"] == "warning"]
    for notice in [
        *(f"Warning ({found['place']}): {found['message']}" for found in warnings),
        *campaign.notices,
    ]:
        print(plain(notice), file=sys.stderr)


def summarise(campaign: Campaign, folder: Path) -> None:
    found = results.results_of(campaign)
    print(wording.headline(campaign, found))
    for state, count in found.states.items():
        if count:
            print(f"  {state:<14}{count:>8,}")
    if frozen := results.frozen_results_of(campaign):
        print(f"That is as amended. Under the frozen protocol alone it is {wording.accuracy_range(frozen)}.")
    if found.expected:
        print(wording.expected_sentence(found))
    if claim := claims.answer_of(campaign, found):
        print(f"The claim is {claim.ruling}.", claim.reason, *claim.cautions)
    if validity.is_in_question(campaign):
        print(validity.headline(funnels.funnel_of(campaign)))
    for limit in limits_of(campaign, found):
        print(limit)
    if found.study and found.study.settled < found.study.items:
        print("To have them judged, start `counterproof serve` and add readers. Then run this command again.")
    if found.awaiting[Awaits.REGENERATION]:
        print("To save more failures for readers, run this command again with --regenerate.")
    if excluded := reuse.excluded_since(campaign):
        print(reuse.exclusion_notice(excluded))
    print(f"The bundle is in {folder}")
