"""What the model's records have in common."""

from msgspec import Struct


class Record(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """The collector does not look into it, so it must be part of no cycle.

    Modules whose records are decoded do not postpone their annotations, which every start would have to evaluate.
    """
