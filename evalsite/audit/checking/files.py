"""The manifest, the log and its commitments."""

from collections.abc import Callable, Iterable, Iterator

from evalsite.audit.checking.account import Account, Kind, shown
from evalsite.bundle_format import integrity, layout
from evalsite.bundle_format.faults import Fault
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import EntryRecord
from evalsite.campaigns.deriving.version import EVIDENCE_EVENTS
from evalsite.campaigns.words.wording import counted

OWN_FOLDERS = {"artifacts", "certificates", "originals", "study", "sweeps"}
NAMED = 5
STATUSES = {
    **dict.fromkeys(["freeze", "resume", "rerun"], "running"),
    **{"pause": "paused", "cancel": "cancelled", "finish": "finished"},
}


def check_manifest(bundle: Bundle, account: Account) -> None:
    listed = bundle.manifest.files
    _report(integrity.manifest_faults, bundle, Kind.MANIFEST, account)
    for name in listed:
        if not layout.is_inside(name):
            account.add(Kind.MANIFEST, layout.MANIFEST, f"The path {shown(name)} leaves the bundle.")
    unlisted = sorted(name for name in bundle.names() if name not in listed and name != layout.MANIFEST)
    folders = OWN_FOLDERS | {name.partition("/")[0] for name in listed if "/" in name}
    own = _own_names(bundle)
    foreign = [name for name in unlisted if name not in own and name.partition("/")[0] not in folders]
    for name in sorted({*unlisted} - {*foreign}):
        account.add(Kind.MANIFEST, name, "The manifest does not list it.")
    if foreign:
        more = f" and {len(foreign) - NAMED:,} more" * (len(foreign) > NAMED)
        account.notes.append(f"No part of the bundle, and not checked: {', '.join(foreign[:NAMED])}{more}.")
    account.counts["files"] = len(listed)


def check_unused(bundle: Bundle, used: set[str], account: Account) -> None:
    for name in bundle.manifest.files:
        if name.startswith(("artifacts/", "certificates/")) and name not in used:
            account.add(Kind.MANIFEST, name, "No row names it, so its row may have been removed.")


def check_chain(bundle: Bundle, head: str | None, account: Account) -> str | None:
    """Returns the log's own head."""
    _report(integrity.chain_faults, bundle, Kind.LOG, account)
    entries = [entry._replace(facts={}) for entry in bundle.rows(layout.LOG)]
    account.counts["entries"] = len(entries)
    if head is not None:
        _check_head(entries, head.strip().lower(), account)
    with account.reading(layout.CAMPAIGN):
        if bundle.campaign.status != (status := _status(entries)):
            told = f"The campaign is called {bundle.campaign.status}, but by the log it is {status}."
            account.add(Kind.LOG, layout.CAMPAIGN, told)
    return entries[-1].sha256 if entries else None


def check_commitments(bundle: Bundle, account: Account) -> None:
    _report(integrity.commitment_faults, bundle, Kind.LOG, account)


def _check_head(entries: list[EntryRecord], head: str, account: Account) -> None:
    at = next((at for at, entry in enumerate(entries) if entry.sha256 == head), None)
    if at is None:
        told = f"The head that you gave, {shown(head)}, is no entry of this log."
        why = "The log was rewritten or cut short, or this is another campaign's or an older bundle."
        account.add(
            Kind.LOG, layout.LOG.path, f"{told} {why if len(head) == 64 else 'Give all its 64 digits.'}"
        )
        return
    later = [entry.event for entry in entries[at + 1 :]]
    told = f"The head that you gave is an earlier entry of this log, number {at + 1:,} of {len(entries):,}."
    if evidence := [event for event in later if event in EVIDENCE_EVENTS]:
        since = (
            f"{counted(len(evidence), 'later change')} of the evidence ({', '.join(dict.fromkeys(evidence))})"
        )
        account.add(
            Kind.LOG, layout.LOG.path, f"{told} It vouches for none of {since}. Ask for the present head."
        )
    elif later:
        account.notes.append(f"{told} The later ones add no evidence: {', '.join(dict.fromkeys(later))}.")


def _status(entries: Iterable[EntryRecord]) -> str:
    """Cancelling an amendment leaves the campaign finished, as it was before."""
    events = [entry.event for entry in entries if entry.event in STATUSES]
    status = STATUSES[events[-1]] if events else "not launched"
    return "finished" if status == "cancelled" and "finish" in events else status


def _own_names(bundle: Bundle) -> set[str]:
    values = (getattr(value, "path", value) for name, value in vars(layout).items() if name.isupper())
    stored = bundle.campaign.model, *bundle.campaign.attached.values()
    return {value for value in values if isinstance(value, str)} | {file.path for file in stored}


def _report(
    faults: Callable[[Bundle], Iterator[Fault]], bundle: Bundle, kind: Kind, account: Account
) -> None:
    for place, message in faults(bundle):
        account.add(kind, place, f"{message[:1].upper()}{message[1:]}.")
