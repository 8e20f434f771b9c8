"""A campaign's rates, from the readers' random sample in the database."""

from evalsite.campaigns.deriving.funnel import Funnel
from evalsite.campaigns.deriving.rates import Rates, rates_from
from evalsite.campaigns.models import Assessment, Campaign


def rates_of(campaign: Campaign, funnel: Funnel) -> Rates:
    drawn = Assessment.objects.filter(candidate__case__campaign=campaign, inclusion__isnull=False)
    columns = drawn.order_by("candidate__case__index").values_list(
        "inclusion", "validity", "candidate__failing"
    )
    return rates_from(campaign.protocol, funnel, columns)
