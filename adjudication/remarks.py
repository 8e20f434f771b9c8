"""Comments and reasons, in a form that every database can hold."""

import re

MAX_COMMENT = 2000
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text).strip()


def clean_remark(text: str) -> str:
    if len(text := storable(text)) > MAX_COMMENT:
        raise ValueError(f"Keep a comment or a reason to {MAX_COMMENT:,} characters; this has {len(text):,}.")
    return text


def required_reason(text: str, to: str) -> str:
    if not (reason := clean_remark(text)):
        raise ValueError(f"Give a reason to {to}.")
    return reason
