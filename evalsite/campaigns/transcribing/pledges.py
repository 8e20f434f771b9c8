"""The facts by which a log entry commits to its evidence. `integrity` recomputes them from a bundle."""

from collections import defaultdict, namedtuple
from collections.abc import Sequence
from typing import Any

from adjudication.models import Study
from evalsite.batching import batched
from evalsite.bundle_format import commitments, records
from evalsite.bundle_format.layout import RENDERER
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.models import Campaign, Job
from evalsite.campaigns.transcribing import case_rows, describing, study_rows

Identity = namedtuple("Identity", "case label source_sha256 sampled")


def of_freeze(campaign: Campaign) -> dict[str, Any]:
    cases = map(Identity._make, campaign.cases.values_list("index", "label", "source", "sampled").iterator())
    frozen = commitments.of_freeze(
        describing.description(campaign, None), cases, describing.development(campaign)
    )
    return frozen | {"renderer": RENDERER}


def of_results(campaign: Campaign, job: Job, dossiers: Sequence[Dossier]) -> dict[str, Any]:
    """Its entry has no number yet, so the job's id marks its records."""
    names, stored = case_rows.names_in(campaign, {job.pk: job.pk}), commitments.Stored()
    for dossier in sorted(dossiers, key=lambda each: each.case.index):
        candidates = [rated.candidate for rated in dossier.stored]
        file = case_rows.case_file(names, dossier.case, dossier.attempts, candidates, {})
        if file.case.clean_entry:
            stored.clean_runs.add(commitments.clean_run(file.case))
        for attempt in (each for each in file.attempts if each.entry):
            stored.attempts.add(commitments.attempt(attempt))
        for candidate in (each for each in file.candidates if each.entry):
            stored.candidates.add(commitments.candidate(candidate))
    return {"kind": str(job.kind), "amendment": names.amendments.get(job.amendment_id), **stored.facts()}


def item_names(dossier: Dossier) -> dict[str, str]:
    """A bundle's name for every item that the case could have, by its key."""
    index = dossier.case.index
    return {dossier.case.item_key: records.original_item(index)} | {
        rated.candidate.item_key: records.candidate_item(index, number)
        for number, rated in enumerate(dossier.stored, 1)
    }


def of_items(study: Study, names: dict[str, str]) -> dict[str, dict[str, Any]]:
    """By key: the item's judgments, whether they count or not, and its resolutions."""
    judgments, resolutions = defaultdict(list), defaultdict(list)
    for batch in map(dict, batched(names.items())):
        for judgment in study_rows.judgments(study, batch):
            judgments[judgment.item].append(judgment)
        for resolution in study_rows.resolutions(study, batch):
            resolutions[resolution.item].append(resolution)
    return {
        key: {"key": name, **commitments.of_rows(judgments=judgments[name], resolutions=resolutions[name])}
        for key, name in names.items()
    }


def of_lock(study: Study) -> dict[str, Any]:
    """All of the study, with its controls, its training and the reads that settled nothing."""
    return commitments.of_rows(
        items=map(commitments.item, study_rows.item_rows(study)),
        judgments=study_rows.judgments(study),
        resolutions=study_rows.resolutions(study),
        skips=study_rows.skips(study),
    )
