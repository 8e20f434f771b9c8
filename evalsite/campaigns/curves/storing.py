"""A sweep's rows, whether they come from a worker or from a bundle."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from evalsite.artifacts import store
from evalsite.campaigns.figures import strengths
from evalsite.campaigns.models import Campaign, Sweep, SweepResult, SweptCase
from solver.errors import InputError
from solver.statistics.curves import Swept
from solver.sweeps import filing
from solver.sweeps.records import Request, Result, swept_after


def add_request(campaign: Campaign, request: Request) -> Sweep:
    return campaign.sweeps.create(number=request.number, document_json=json.dumps(request.document()))


def add_result(sweep: Sweep, result: Result) -> None:
    """The caller holds the campaign's lock."""
    sums = {"cases": len(result.steps), "errors": result.errors, **asdict(result.cost)}
    sweep.results.create(document_json=json.dumps(result.document()), **sums)
    cases = sweep.campaign.cases.filter(index__in=result.steps)
    earlier = cases.values_list("pk", "index", *(f"swept__{name}" for name in Swept._fields))
    rows = [
        SweptCase(case_id=pk, **swept_after(Swept(*radii), result.steps[index])._asdict())
        for pk, index, *radii in earlier
    ]
    SweptCase.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["case"], update_fields=Swept._fields
    )


def files_of(campaign: Campaign) -> Iterator[tuple[str, bytes]]:
    """What a bundle must carry, by name, with no name twice."""
    for sweep in campaign.sweeps.all():
        yield filing.document_name(filing.REQUESTS, sweep.number), sweep.document_json.encode()
    written: set[str] = set()
    documents = SweepResult.objects.filter(sweep__campaign=campaign).values_list("document_json", flat=True)
    for number, document in enumerate(documents.iterator(chunk_size=20), start=1):
        yield filing.document_name(filing.RESULTS, number), document.encode()
        behind = filing.files_behind(Result.model_validate_json(document), campaign.protocol.threat.encoding)
        yield from ((name, store.read(sha256)) for name, sha256 in behind.items() if name not in written)
        written.update(behind)


def restore(campaign: Campaign, names: Iterable[str], read: filing.Read) -> None:
    """For an imported campaign, in the import's transaction, once its cases and attempts are stored."""
    names = set(names)
    sweeps = {request.number: add_request(campaign, request) for request in filing.requests_in(names, read)}
    for result in filing.results_in(names, read):
        if result.sweep not in sweeps:
            raise InputError(f"lacks sweep {result.sweep}. Export the bundle again.", filing.REQUESTS)
        _restore_files(filing.files_behind(result, campaign.protocol.threat.encoding), names, read)
        add_result(sweeps[result.sweep], result)
    strengths.catch_up(campaign)


def _restore_files(hashes: dict[str, str], names: set[str], read: filing.Read) -> None:
    for name, sha256 in hashes.items():
        if name not in names or store.put(read(name)).pk != sha256:
            raise InputError("is missing or has been changed. Export the bundle again.", name)
