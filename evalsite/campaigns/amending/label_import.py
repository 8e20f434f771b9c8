"""People's labels that come with imported candidates."""

import hashlib
from collections import Counter

from django.db.models import Exists, OuterRef

from evalsite.batching import batched
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.deriving.verdicts import Source
from evalsite.campaigns.models import Amendment, Assessment, Campaign, ImportedLabel
from evalsite.campaigns.states import case_states
from evalsite.campaigns.words.wording import counted
from solver.candidates import Imported
from solver.candidates.labels import Label, label_of
from solver.errors import InputError
from solver.outcomes import InputOutcome

CHANGED = (InputOutcome.CHANGED_FOLLOWED, InputOutcome.CHANGED_NOT_FOLLOWED, InputOutcome.CHANGED_REJECTED)

Labels = dict[tuple[int, str], Label]
"""By case and artifact."""


def labels_in(campaign: Campaign, candidates: list[Imported]) -> Labels:
    """Raises InputError unless each can be understood, and no image has two."""
    labels: Labels = {}
    for each in candidates:
        label, key = (
            label_of(each, campaign.class_names),
            (each.index, hashlib.sha256(each.content).hexdigest()),
        )
        if label and labels.setdefault(key, label) != label:
            raise InputError(
                f"{each.name} repeats an image of case {each.index} with another label. "
                'Give each image the one label that its readers settled on, or "cannot tell".'
            )
    return labels


def not_yet_stored(campaign: Campaign, labels: Labels) -> Labels:
    """A label that differs from the stored one is new, and will supersede it."""
    stored = stored_in(campaign)
    return {key: label for key, label in labels.items() if stored.get(key) != label}


def stored_in(campaign: Campaign) -> Labels:
    """The latest for each artifact."""
    rows = ImportedLabel.objects.filter(amendment__campaign=campaign)
    return {
        (case, artifact): Label(answer, unusable)
        for case, artifact, answer, unusable in rows.values_list(
            "case__index", "artifact", "answer", "unusable"
        )
    }


def listed(labels: Labels) -> list[dict[str, object]]:
    """For the amendment's document, whose hash so covers them."""
    return [{"case": case, "artifact": artifact, **vars(label)} for (case, artifact), label in labels.items()]


def store(campaign: Campaign, amendment: Amendment, labels: Labels) -> None:
    """In the amendment's transaction. A label counts at once for a candidate that is stored already."""
    cases = campaign.cases.filter(index__in={index for index, _ in labels})
    by_index = {case.index: case for case in cases}
    ImportedLabel.objects.bulk_create(
        ImportedLabel(case=by_index[index], artifact_id=artifact, amendment=amendment, **vars(label))
        for (index, artifact), label in labels.items()
    )
    for batch in batched(by_index.values()):
        judging.offer_next(campaign, case_states.refresh(campaign, batch))


def outcome_of(amendment: Amendment) -> str:
    """What an import's labels say of their candidates, inside the threat or not. Empty if it brought none."""
    own = amendment.labels.filter(case=OuterRef("candidate__case"), artifact=OuterRef("candidate__artifact"))
    labelled = Assessment.objects.filter(
        Exists(own), candidate__case__campaign=amendment.campaign_id, source=Source.ELSEWHERE
    )
    rows = (
        list(labelled.values_list("outcome", "candidate__feasible"))
        if amendment.document.get("labels")
        else []
    )
    if not rows:
        return ""
    outcomes, outside = Counter(outcome for outcome, _ in rows), sum(not feasible for _, feasible in rows)
    told = (
        f"People's labels for {len(rows):,} give {counted(sum(outcomes[each] for each in CHANGED), 'label change')}, "
        f"{counted(outcomes[InputOutcome.KEPT_FAILED], 'failure')} with the label kept, "
        f"and {counted(outcomes[InputOutcome.CHANGED_FOLLOWED], 'correct change')} of answer."
    )
    return told + f" That includes {outside:,} outside the threat, which change no state." * bool(outside)
