"""Compares the bundle's report, in each of its forms, with the one that the evidence gives."""

import html
import re
from itertools import zip_longest

from evalsite.audit.checking.account import Account, Kind, shown
from evalsite.audit.checking.differences import ABSENT, Difference, differences
from evalsite.audit.reporting import document
from evalsite.audit.reporting.rendering import html_of
from evalsite.audit.reporting.spreadsheet import csv_of
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle
from evalsite.campaigns.deriving.counts import Document

LEADING = "opening", "headline", "frozen.headline"
PROSE = re.compile(
    r"(frozen\.)?headline|opening|renderer|claim\.(?!ruling).*|(study\.)?limits.*|unanswered_diagnostics.*"
    r"|validity\.(rule|proxy)|funnel\.rates\.basis|curves\.\w+\.notes.*|.*reason"
)
"""The places in `report.json` whose wording may change between releases."""
FIGURE = re.compile(r"\d[\d,]*(?:\.\d+)?%?(?<!,)")
EARLIER = (
    "An earlier release worded this report, so its wording, report.html and report.csv were NOT compared. Every "
    "number in report.json was. Do not rely on those files: write a rechecked report with --report FILE."
)


def check_report(bundle: Bundle, claimed: Document, found: Document, account: Account) -> None:
    renderer, misfits = claimed.get("renderer"), list(differences(claimed, found))
    is_earlier = type(renderer) is int and _renderer_at_freeze(bundle) <= renderer < document.RENDERER
    if is_earlier:
        account.notes.append(EARLIER)
        misfits = [each for each in misfits if not _is_rewording(each)]
    for each in sorted(misfits, key=lambda each: each.place not in LEADING):
        account.add(Kind.REPORT, layout.REPORT, _told(each))
    if is_earlier:
        _check_opening(bundle, claimed, account)
    else:
        # Where the two agree, they may still differ in a last digit, which could tip a rounded figure.
        _check_renderings(bundle, found if misfits else claimed, account)


def _renderer_at_freeze(bundle: Bundle) -> int:
    """To name a still earlier one would only be a way to keep the wording from being compared."""
    freeze = next(entry for entry in bundle.rows(layout.LOG) if entry.event == "freeze")
    return max(1, int(freeze.facts["renderer"]))


def _told(misfit: Difference) -> str:
    if misfit.place != "renderer":
        return misfit.told()
    if type(misfit.claimed) is int and misfit.claimed < misfit.found:
        return f"It names renderer {misfit.claimed}, which is older than the campaign."
    return f"Its wording is of renderer {shown(misfit.claimed)}, unknown here. Audit it with the release that wrote it."


def _is_rewording(misfit: Difference) -> bool:
    """The leading sentences may be worded otherwise, but may hold no other figures. Later releases add keys."""
    if misfit.place in LEADING:
        return set(FIGURE.findall(str(misfit.claimed))) <= set(FIGURE.findall(misfit.found))
    return misfit.claimed == ABSENT or bool(PROSE.fullmatch(misfit.place))


def _check_opening(bundle: Bundle, claimed: Document, account: Account) -> None:
    page = html.unescape(re.sub("<[^<>]*>", "", bundle.read(layout.REPORT_PAGE).decode()))
    if claimed["opening"] not in page:
        account.add(Kind.REPORT, layout.REPORT_PAGE, "It does not open with the sentence in report.json.")


def _check_renderings(bundle: Bundle, source: Document, account: Account) -> None:
    renderings = {layout.REPORT_PAGE: html_of(source, bundle.protocol), layout.REPORT_TABLE: csv_of(source)}
    for name, text in renderings.items():
        with account.reading(name):
            pairs = zip_longest(bundle.read(name).decode().split("\n"), text.split("\n"), fillvalue=ABSENT)
            if first := next(
                (Difference(f"Line {at}", *pair) for at, pair in enumerate(pairs, 1) if len({*pair}) > 1),
                None,
            ):
                account.add(Kind.REPORT, name, first.told())
