"""SQLAlchemy: its connections are resources, and a mapped class is a database row."""

from typing import Any

from ..layouts import RESOURCE, Stored, Types, each_of


def _columns(kind: Any) -> list[str]:
    return list(kind.__mapper__.column_attrs.keys())


def _blank(row: Any) -> Any:
    new = type(row).__mapper__.class_manager.new_instance()
    columns = {name: getattr(row, name) for name in _columns(type(row))}
    vars(new).update(vars(row) | columns | vars(new))
    return new


ROW = Stored(_columns, _blank, lambda row: row.__mapper__.relationships.keys())


def is_mapped(kind: type) -> bool:
    """A mapped class need not derive from any of SQLAlchemy's."""
    return hasattr(kind, "__mapper__")


def column_type(annotation: Any) -> Any:
    """The `int` of `Mapped[int]`, or None for any other annotation."""
    origin = getattr(annotation, "__origin__", None)
    is_mapped = getattr(origin, "__name__", "") == "Mapped" and "sqlalchemy" in origin.__module__
    return annotation.__args__[0] if is_mapped else None


TYPES: Types = {
    "sqlalchemy": each_of(
        "Engine Connection Session sessionmaker scoped_session AsyncEngine AsyncSession", RESOURCE
    )
}
