"""Form fields generated from the protocol's records. An input's name is its dotted place in the campaign file."""

from evalsite.campaigns.setup.fields.controls import Entry, Option, Slot, Ticks
from evalsite.campaigns.setup.fields.introspection import entries_of
from evalsite.campaigns.setup.fields.places import attach, is_within, value_at, with_values

__all__ = ["Entry", "Option", "Slot", "Ticks", "attach", "entries_of", "is_within", "value_at", "with_values"]
