from django.apps import AppConfig


class CampaignsConfig(AppConfig):
    name = "evalsite.campaigns"

    def ready(self) -> None:
        # These modules import models, which exist only now.
        from adjudication.signals import items_resolved, study_changed
        from evalsite.accounts.signals import invitation_accepted
        from evalsite.campaigns import judging, members
        from evalsite.campaigns.studying import logbook

        items_resolved.connect(judging.apply_resolutions)
        study_changed.connect(logbook.log_event)
        invitation_accepted.connect(members.grant_invited_role)
