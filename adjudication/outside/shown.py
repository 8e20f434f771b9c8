import base64
import json

from adjudication.models import Medium, Stimulus

PNG_PREFIX = "data:image/png;base64,"


def as_value(stimulus: Stimulus, medium: str) -> str:
    """The text itself, or the very PNG as a data address, which needs no file server."""
    content = bytes(stimulus.content)
    return (
        str(json.loads(content)) if medium == Medium.TEXT else PNG_PREFIX + base64.b64encode(content).decode()
    )
