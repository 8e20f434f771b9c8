"""Reading and writing a protocol as TOML."""

import difflib
from typing import Any, get_args

import tomli_w

from solver.errors import InputError
from solver.protocol import Protocol, parse_protocol
from solver.records import UNKNOWN_KEY, Record, attached_files, set_at
from solver.threats import THREATS
from solver.toml_text import SLASHES, campaign_text, line_with_escape, parse_toml

TOP = ""


def read_campaign_file(content: bytes) -> Protocol:
    text = campaign_text(content)
    document = parse_toml(text)
    protocol = _parsed(document)
    paths = _paths(protocol)
    _refuse_escapes(text, paths, f"{SLASHES}.")
    _refuse_escapes(text, _patterns(protocol), "Put the pattern in single quotes.")
    windows = {place: path.replace("\\", "/") for place, path in paths.items() if "\\" in path}
    for place, path in windows.items():
        set_at(document, place, path)
    return _parsed(document) if windows else protocol


def write_campaign_file(protocol: Protocol) -> str:
    return tomli_w.dumps({key: value for key, value in protocol.document().items() if value != {}})


def _parsed(document: dict[str, Any]) -> Protocol:
    if not document:
        raise InputError("The campaign file is empty. It needs the tables [system], [data] and [threat].")
    try:
        return parse_protocol(document)
    except InputError as error:
        if error.message.startswith(UNKNOWN_KEY) and (advice := _elsewhere(error.place, document)):
            raise InputError(f"{UNKNOWN_KEY} here. {advice}", error.place) from None
        raise


def _elsewhere(place: str, document: dict[str, Any]) -> str:
    """Advice for a key that is more like another table's than like any of its own table's."""
    table, _, key = place.rpartition(".")
    keys = _keys_by_table(document)
    known = sorted({name for names in keys.values() for name in names})
    close = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.8 if table in keys else 1)
    if not close or close[0] in keys.get(table, []):
        return ""
    homes = [name for name, names in keys.items() if close[0] in names]
    where = " or ".join(
        "at the top, above the first table" if home == TOP else f"under [{home}]" for home in homes
    )
    return f"It belongs {where}." if close[0] == key else f'Did you mean "{close[0]}", {where}?'


def _keys_by_table(document: dict[str, Any]) -> dict[str, list[str]]:
    records: dict[str, type[Record]] = {TOP: Protocol}
    for name, field in Protocol.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            records |= {name: kind} if isinstance(kind, type) and issubclass(kind, Record) else {}
    threat = document.get("threat")
    if isinstance(threat, dict) and (family := str(threat.get("family")).lower()) in THREATS:
        records["threat"] = THREATS[family]
    return {name: list(record.model_fields) for name, record in records.items()}


def _paths(protocol: Protocol) -> dict[str, str]:
    data = protocol.data
    main = {"system.model": protocol.system.model, "data.inputs": data.inputs, "data.labels": data.labels}
    return {place: path for place, path in main.items() if isinstance(path, str)} | attached_files(protocol)


def _patterns(protocol: Protocol) -> dict[str, str]:
    """Those with a backspace, which is what TOML makes of a word boundary."""
    patterns = enumerate(getattr(protocol.threat, "protected_patterns", ()))
    return {f"threat.protected_patterns.{at}": pattern for at, pattern in patterns if "\b" in pattern}


def _refuse_escapes(text: str, values: dict[str, str], fix: str) -> None:
    for place, value in values.items():
        if line := line_with_escape(text, value):
            fault = (
                f"on line {line}, a backslash in double quotes turns the next letter into a control character"
            )
            raise InputError(f"{fault}. {fix}", place)
