import argparse
import sys
from collections import Counter
from collections.abc import Iterator

from django.db.models import Sum
from django.template.defaultfilters import filesizeformat
from tqdm import tqdm

from evalsite import installation
from evalsite.artifacts import inspection, store
from evalsite.artifacts.inspection import Finding
from evalsite.artifacts.models import Artifact
from evalsite.artifacts.store import Condition
from evalsite.batching import batched
from evalsite.campaigns.models import Campaign
from evalsite.keeping import references

DAMAGE, UNDECIDED = 1, 2
UNREADABLE = "unreadable"
LOG_SECONDS = 10
MEND = (
    "To mend them, run `counterproof restore BACKUP --repair`, or upload the same model or data again. "
    "Then restart the web server and the workers."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--list-unreferenced", action="store_true", help="also name each file that has no row"
    )


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    counts: Counter[str] = Counter()
    for faults in batched(_faults(counts)):
        _name(faults)
    for sha256 in inspection.drop_damaged_copies():
        print(f"This machine's cached copy of {sha256} was damaged, and has been dropped.")
    _mention_unreferenced(arguments.list_unreferenced)
    told = ", ".join(f"{counts[kind]:,} {kind}" for kind in [*Condition, UNREADABLE])
    print(f"Artifacts in {store.storage.address}: {told}.")
    if counts[Condition.MISSING] or counts[Condition.DAMAGED]:
        print(MEND)
        return DAMAGE
    return UNDECIDED if counts[UNREADABLE] else 0


def _faults(counts: Counter[str]) -> Iterator[Finding]:
    total = Artifact.objects.aggregate(size=Sum("size"))["size"] or 0
    interval = 0.5 if sys.stderr.isatty() else LOG_SECONDS
    with tqdm(total=total, unit="B", unit_scale=True, mininterval=interval, delay=1) as bar:
        for finding in inspection.findings():
            counts[finding.condition or UNREADABLE] += 1
            bar.update(finding.artifact.size)
            if finding.condition is not Condition.SOUND:
                yield finding


def _name(faults: list[Finding]) -> None:
    users = references.users_of([fault.artifact.pk for fault in faults])
    names = dict(Campaign.objects.values_list("pk", "name"))
    for fault in faults:
        sha256 = fault.artifact.pk
        used = "; ".join(
            f"campaign {pk} ({names.get(pk, 'deleted')})" for pk in sorted(users.get(sha256, ()))
        )
        print(
            f"{fault.condition or UNREADABLE} {sha256}, used by {used or 'no campaign'}. {fault.reason}".strip()
        )


def _mention_unreferenced(by_name: bool) -> None:
    count = size = 0
    for entry in inspection.unreferenced():
        count, size = count + 1, size + entry.size
        if by_name:
            print(f"unreferenced {entry.sha256}")
    if count:
        print(f"Files that the database does not know: {count:,} ({filesizeformat(size)}). They do no harm.")
