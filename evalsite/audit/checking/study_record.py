"""How a study was run, as its report tells it."""

import base64
import json
from collections import Counter
from dataclasses import asdict
from typing import Any

from adjudication.settling import Basis
from evalsite.audit.checking.hearing import Hearing
from evalsite.bundle_format import layout
from evalsite.bundle_format.documents import EditionFacts, EventFacts
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import JudgmentRecord
from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.deriving.study.evidence import CONTROL
from evalsite.campaigns.words.event_words import ORIGINS, words_for
from solver.protocol import document_hash


def record_in(hearing: Hearing, reads: list[JudgmentRecord]) -> Document:
    """`reads` leave out the training."""
    bundle, study = hearing.bundle, hearing.study
    under = Counter(each.edition for each in reads)
    return {
        "study": {"medium": study.medium, "locked": study.locked, **asdict(hearing.design)},
        "editions": [_edition(bundle, each) | {"reads": under[each.number]} for each in study.editions],
        "people": _people(hearing, reads),
        "offered": _offered(hearing),
        "rulings": len(
            {each.item for each in bundle.rows(layout.RESOLUTIONS) if each.basis is Basis.ADJUDICATED}
        ),
        "frame": bundle.frame and _frame(bundle.frame),
        "exclusions": [_event(each) for each in study.events if each.kind in ("exclude", "reinstate")],
        "events": list(map(_event, study.events)),
    }


def _dated(facts: EditionFacts | EventFacts, *names: str) -> Document:
    return {"created": facts.at.isoformat(timespec="seconds")} | {
        name: getattr(facts, name) for name in names
    }


def _event(event: EventFacts) -> Document:
    return _dated(event, "amendment", "reason") | {"text": words_for(event.kind, event.facts)}


def _edition(bundle: Bundle, edition: EditionFacts) -> Document:
    examples = [_example(bundle, each) for each in edition.examples]
    return _dated(edition, "number", "instructions", "expertise", "sha256") | {"examples": examples}


def _example(bundle: Bundle, example: dict[str, Any]) -> Document:
    content = bundle.read(layout.stimulus_path(example["stimulus"], bundle.is_text))
    shown = json.loads(content) if bundle.is_text else base64.b64encode(content).decode()
    return {"content": shown, "answer": bundle.campaign.classes[example["answer"]], "note": example["note"]}


def _people(hearing: Hearing, reads: list[JudgmentRecord]) -> list[Document]:
    given, not_blind = (
        Counter(each.reader for each in reads),
        Counter(each.reader for each in reads if not each.blind),
    )
    return [
        {name: getattr(reader, name) for name in ("adjudicator", "qualified", "excluded")}
        | {
            "pseudonym": name,
            "origin": ORIGINS[reader.origin],
            "reads": given[name],
            "not_blind": not_blind[name],
        }
        for name, reader in hearing.readers.items()
    ]


def _offered(hearing: Hearing) -> Document:
    controls = [item for item in hearing.items.values() if item.purpose == CONTROL]
    known = sum(item.expected is not None for item in controls)
    training = len(hearing.items) - len(hearing.questions) - len(controls)
    return {
        "questions": len(hearing.questions),
        "known": known,
        "decoys": len(controls) - known,
        "training": training,
    }


def _frame(frame: Document) -> Document:
    sizes = {name: len(frame[name]) for name in ("contested", "drawn")}
    return {"cases": frame["cases"], **sizes, "sha256": document_hash(frame)}
