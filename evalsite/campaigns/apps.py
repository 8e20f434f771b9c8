from django.apps import AppConfig


class CampaignsConfig(AppConfig):
    name = "evalsite.campaigns"

    def ready(self) -> None:
        # These modules import models, which exist only now.
        from adjudication import signals
        from evalsite.accounts.signals import invitation_accepted, member_leaving
        from evalsite.campaigns import members
        from evalsite.campaigns.amending import replay
        from evalsite.campaigns.bridge import judging, logbook
        from evalsite.campaigns.signals import campaign_finished

        signals.items_expected.connect(judging.may_offer_more)
        signals.items_resolved.connect(judging.apply_resolutions)
        signals.study_changed.connect(logbook.log_event)
        campaign_finished.connect(replay.start_planned)
        invitation_accepted.connect(members.grant_invited_role)
        member_leaving.connect(members.revoke_every_role)
