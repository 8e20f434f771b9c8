"""Form fields generated from the protocol's records. An input's name is its dotted place in the campaign file."""

from evalsite.campaigns.inputs.documents import is_within, value_at, with_values
from evalsite.campaigns.setup.fields.controls import Entry, Named, Option, Slot, Ticks
from evalsite.campaigns.setup.fields.introspection import entries_of
from evalsite.campaigns.setup.fields.places import attach, find

__all__ = [
    "Entry",
    "Named",
    "Option",
    "Slot",
    "Ticks",
    "attach",
    "entries_of",
    "find",
    "is_within",
    "value_at",
    "with_values",
]
