"""The files that a protocol names besides its model and data, each kept under the dotted place of its key."""

from evalsite.campaigns.models import Attachment, Campaign


def copy(source: Campaign, target: Campaign) -> None:
    """Give a new draft the files of the campaign that it was made from."""
    for each in source.attachments.all():
        stored = {"name": each.name, "artifact_id": each.artifact_id}
        Attachment.objects.update_or_create(campaign=target, place=each.place, defaults=stored)
