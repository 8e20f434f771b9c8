from django.apps import AppConfig


class CampaignsConfig(AppConfig):
    name = "evalsite.campaigns"

    def ready(self) -> None:
        # These modules import models, which exist only now.
        from adjudication.signals import items_resolved
        from evalsite.accounts.signals import invitation_accepted
        from evalsite.campaigns import judging, members

        items_resolved.connect(judging.apply_resolution)
        invitation_accepted.connect(members.grant_invited_role)
