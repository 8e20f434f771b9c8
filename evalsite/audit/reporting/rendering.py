"""A report as HTML, from report.json and the protocol alone. The same arguments always give the same bytes."""

from functools import cache
from pathlib import Path
from typing import Any

from django.template import Context, Engine
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from evalsite.audit.reporting import case_lists, curves, method, opening, rows
from evalsite.audit.reporting.case_lists import Links
from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.deriving.study.document import accuracies_from, confusion_from
from evalsite.campaigns.showing import text_diff
from evalsite.campaigns.showing.gallery_query import ranges_of
from evalsite.campaigns.words import limits, presenting, wording
from solver.evidence import CleanOutcome
from solver.protocol import Protocol
from solver.states import State

SITE = Path(__file__).parents[2]
TEMPLATES = SITE / "audit/reporting/templates", SITE / "campaigns/templates"
STYLES = SITE / "audit/reporting/templates/report/paper.css", SITE / "audit/static/audit/report.css"
EXCERPT_LEAD, EXCERPT_LENGTH = 120, 400
MOST_SWAPS = 6
MOST_NAMED = 200


def html_of(document: Document, protocol: Protocol) -> str:
    """One file that needs no network and no script."""
    links = Links()
    body = body_of(document, protocol, links)
    styles = "\n".join(path.read_text(encoding="utf-8") for path in STYLES)
    context = {"report": document, "body": body, "lists": case_lists.appendix(links, document)}
    return _render("report/file.html", context | {"styles": mark_safe(styles), "protocol": protocol})


def body_of(document: Document, protocol: Protocol, links: Links, **of_site: Any) -> SafeString:
    """`of_site` are the parts that only a page of the site has."""
    return _render("report/body.html", _context(document, protocol, links) | of_site)


def linked_queries(document: Document, protocol: Protocol) -> list[str]:
    links = Links()
    body_of(document, protocol, links)
    return list(links.counts)


def _render(name: str, context: dict[str, Any]) -> SafeString:
    return _engine().get_template(name).render(Context(context, use_l10n=False, use_tz=False))


@cache
def _engine() -> Engine:
    return Engine(list(map(str, TEMPLATES)), libraries={"report_tags": "evalsite.audit.reporting.tags"})


def _context(document: Document, protocol: Protocol, links: Links) -> dict[str, Any]:
    missed = [each["case"] for each in (document["generic_suite"] or {}).get("missed", [])]
    return {
        "report": document,
        "protocol": protocol,
        "spec": protocol.validity,
        "classes": document["classes"],
        "links": links,
        "opening": _opening(document, protocol, links),
        "headline": document["headline"].replace(
            wording.against(protocol), "Under this threat, the system", 1
        ),
        "limits": _limits(document, links),
        **_result(document),
        "funnel": rows.funnel(document),
        "coverage": _coverage(document["funnel"]["cases"]),
        "outcomes": rows.outcomes(document) if document["outcomes"] else None,
        "costs": rows.costs(document),
        "missed": ranges_of(missed) if len(missed) <= MOST_NAMED else "",
        "by_epsilon": curves.accuracy(document, protocol),
        "by_strength": curves.strength(document),
        "panels": curves.panels(document),
        "examples": [_example(each) for each in document["examples"]],
        "method": method.facts_of(document, protocol),
        "attacks": method.attacks_of(document),
        "is_signed": any(each["version"] == document["version"] for each in document["sign_offs"]),
        **_study(document),
    }


def _result(document: Document) -> dict[str, Any]:
    return {
        "right_when_clean": sum(document["correct"].values()),
        "not_right": rows.not_right(document),
        "mistaken": [CleanOutcome.WRONG, CleanOutcome.REJECTED],
        "checkable": document["states"][State.CERTIFIED] - document["solver_attested"],
        "standing": rows.standing(document),
        "frozen": rows.standing(document["frozen"]) if document["amendments"] else None,
        "states": rows.states(document),
        "by_class": rows.classes(document),
    }


def _opening(document: Document, protocol: Protocol, links: Links) -> SafeString:
    outcome = opening.outcome(document, protocol, lambda count, states: links.to(count, state=states))
    return format_html("{}{}", opening.setting(document, protocol), mark_safe(outcome))


def _limits(document: Document, links: Links) -> list[str]:
    linked = {
        each.sentence: format_html(
            "{} {}", links.to(each.count, **each.filters), each.sentence.partition(" ")[2]
        )
        for each in limits.of_cases(document)
        if each.filters
    }
    return [linked.get(sentence, sentence) for sentence in document["limits"]]


def _coverage(cases: Document) -> str:
    return wording.coverage_from(
        cases["searched"], cases["label_preserving"], cases["failing"], cases["unknown"]
    )


def _example(example: Document) -> Document:
    if "text" not in example:
        return example
    diff = text_diff.compare(example["text"]["original"], example["text"]["changed"])
    sides = {"before": diff.before, "after": diff.after}
    excerpts = {side: text_diff.excerpt(runs, EXCERPT_LEAD, EXCERPT_LENGTH) for side, runs in sides.items()}
    return example | excerpts | {"swaps": diff.swaps[:MOST_SWAPS]}


def _study(document: Document) -> dict[str, Any]:
    study = document["study"] or {}
    findings = study.get("findings")
    if not findings:
        return {"record": None}
    found = accuracies_from(findings)
    return {
        "record": study["record"] | {"conduct": study["conduct"]},
        "findings": findings,
        "answer": presenting.answer(found),
        "ranges": presenting.ranges(found),
        "spread": presenting.spread(found),
        "sensitivity": presenting.sensitivity(found),
        "matrix": presenting.matrix(confusion_from(findings["agreement"]), document["classes"]),
        "doubted": ["other", "unusable", "uncertain"],
    }
