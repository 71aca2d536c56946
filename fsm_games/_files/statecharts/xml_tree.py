"""XML as a tree of elements with line numbers. Entities and outside references are refused."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from ..text import MAX_NESTING, MAX_VALUES, UnreadableFile


@dataclass(slots=True)
class Element:
    namespace: str
    tag: str
    attributes: dict[str, str]
    place: str
    children: list[Element] = field(default_factory=list)
    text: list[str] = field(default_factory=list)


def read_xml(content: bytes, path: Path) -> Element:
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    around = [Element("", "", {}, "")]
    count = 0

    def place() -> str:
        return f"{path}:{parser.CurrentLineNumber}"

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1 + len(attributes)
        if count > MAX_VALUES:
            raise UnreadableFile(f"{place()}: more than {MAX_VALUES:,} values")
        if len(around) > MAX_NESTING:
            raise UnreadableFile(f"{place()}: elements nest more than {MAX_NESTING} deep")
        namespace, _, tag = name.rpartition(" ")
        around[-1].children.append(element := Element(namespace, tag, attributes, place()))
        around.append(element)

    def doctype(_name: str, system: str | None, _public: str | None, has_subset: object) -> None:
        if system or has_subset:
            raise UnreadableFile(f"{place()}: entities and outside references are not read")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _name: around.pop()
    parser.CharacterDataHandler = lambda text: around[-1].text.append(text)
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = str(error).partition(": line")[0]
        raise UnreadableFile(f"{place()}: not valid XML: {cause}") from None
    return around[0].children[0]
