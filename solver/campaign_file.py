"""Reading and writing a protocol as TOML."""

import tomllib

import tomli_w

from solver.errors import InputError
from solver.protocol import Protocol, parse_protocol


def read_campaign_file(content: bytes) -> Protocol:
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text. Save the campaign file with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
    return parse_protocol(document)


def write_campaign_file(protocol: Protocol) -> str:
    return tomli_w.dumps({key: value for key, value in protocol.document().items() if value != {}})
