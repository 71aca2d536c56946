"""Django: a model is a database row, and its queries and connections are resources."""

from operator import attrgetter
from typing import Any

from ..layouts import RESOURCE, Stored, Types, each_of

_fields_of, _fetched_by = attrgetter("_meta.concrete_fields"), attrgetter("_state.fields_cache")


def _columns(kind: Any) -> list[str]:
    return [field.attname for field in _fields_of(kind)]


def _blank(row: Any) -> Any:
    vars(new := object.__new__(type(row))).update(row.__getstate__())
    return new


def _relations(row: Any) -> list[str]:
    """A copy fetches for itself those that the row has not."""
    return [name for name, each in _fetched_by(row).items() if each]


TYPES: Types = {
    "django": {
        "Model": Stored(_columns, _blank, _relations),
        **each_of("QuerySet BaseManager BaseDatabaseWrapper HttpRequest", RESOURCE),
    }
}
