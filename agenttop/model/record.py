"""This module holds the base class of the model's records."""

from msgspec import Struct


class Record(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A record is immutable, and the store writes it as an array of its fields.

    The garbage collector does not look into it, so it must be part of no cycle. Modules whose records are decoded do
    not postpone their annotations, which every start would have to evaluate.
    """
