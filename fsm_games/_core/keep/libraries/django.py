"""Django: a model is a database row, and its queries and connections are resources."""

from typing import Any

from ..layouts import RESOURCE, Stored, Types, each_of


def _columns(kind: Any) -> list[str]:
    return [field.attname for field in kind._meta.concrete_fields]  # noqa: SLF001


def _blank(row: Any) -> Any:
    vars(new := object.__new__(type(row))).update(row.__getstate__())
    return new


def _relations(row: Any) -> list[str]:
    """A copy fetches for itself those that the row has not."""
    return [name for name, each in row._state.fields_cache.items() if each]  # noqa: SLF001


TYPES: Types = {
    "django": {
        "Model": Stored(_columns, _blank, _relations),
        **each_of("QuerySet BaseManager BaseDatabaseWrapper HttpRequest", RESOURCE),
    }
}
