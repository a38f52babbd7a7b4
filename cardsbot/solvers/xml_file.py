"""Reading XML into a small tree whose elements know their lines.

A document type declaration is refused, so no entity is expanded and nothing is fetched.
"""

import codecs
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from xml.parsers import expat

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath
from cardsbot.solvers.source import NUMBER, quote


class Element:
    """An XML element.

    Attributes:
        tag, attributes, text, children: As usual.
        line: Where it begins in the file.
        items: What became of the children that `read_xml` was told to condense.
    """

    __slots__ = ("_path", "attributes", "children", "items", "line", "tag", "text")

    def __init__(self, path: FilePath, line: int, tag: str, attributes: dict[str, str]) -> None:
        self._path, self.line, self.tag, self.attributes = path, line, tag, attributes
        self.text = ""
        self.children: list[Element] = []
        self.items: list[Any] = []

    def error(self, message: str, line: int | None = None) -> InputError:
        """Return an error that names the file, and this element's line or another."""
        return InputError(f"{self._path}, line {line or self.line}: {message}")

    def only(self, *tags: str) -> list["Element"]:
        """Return the children, having refused any with another tag."""
        for child in self.children:
            if child.tag not in tags:
                wanted = ", ".join(f"<{tag}>" for tag in tags)
                raise child.error(f"unexpected <{child.tag[:40]}>; <{self.tag}> holds {wanted}")
        return self.children

    def find(self, *tags: str) -> "Element | None":
        """Return the one child with any of these tags, if there is one."""
        found = [child for child in self.children if child.tag in tags]
        if len(found) > 1:
            raise found[1].error(f"a second <{found[1].tag}> in <{self.tag}>; keep only one")
        return found[0] if found else None

    def child(self, *tags: str) -> "Element":
        """Return the one child with any of these tags."""
        if (found := self.find(*tags)) is None:
            raise self.error(f"<{self.tag}> needs {' or '.join(f'<{tag}>' for tag in tags)}")
        return found

    def attribute(self, name: str) -> str:
        """Return an attribute that must be there."""
        if not (value := self.attributes.get(name, "").strip()):
            raise self.error(f"<{self.tag}> needs the attribute {name}")
        return value

    def whole(self, what: str, text: str, least: int, most: int) -> int:
        """Return some of this element's text as a whole number within limits."""
        word = text.strip()
        if not (word.isdecimal() and len(word) < 19 and least <= int(word) <= most):
            raise self.error(
                f"{what} must be a whole number from {least:,} to {most:,}, not {word[:40]!r}"
            )
        return int(word)

    def numbers(self, text: str, line: int | None = None) -> np.ndarray:
        """Return some of this element's text as finite numbers."""
        words = text.split()
        try:
            values = np.array(words, float)
        except ValueError:
            values = np.array([float(word) if NUMBER.fullmatch(word) else np.nan for word in words])
        if not np.isfinite(values).all():
            word = quote(words[np.isfinite(values).argmin()])
            raise self.error(f"{word} is no number; write a finite one, like 0.85 or -1e2", line)
        return values


def read_xml(
    path: FilePath,
    pieces: Iterable[bytes],
    root: str,
    condense: Mapping[str, Callable[[Element], Any]],
) -> Element:
    """Parse a file, and return its outermost element.

    Args:
        path, pieces: The file's name, and its content.
        root: The tag that its outermost element must have.
        condense: For tags that may occur millions of times, a function that is given each such
            element. Its result goes to the parent's `items`, and the element is dropped.

    Raises:
        InputError: With the line, if the file is not well-formed XML with that root.
    """
    parser, skipped = expat.ParserCreate(), 0
    stack, texts = [Element(path, 1, "", {})], [list[str]()]

    def start(tag: str, attributes: dict[str, str]) -> None:
        stack.append(Element(path, parser.CurrentLineNumber + skipped, tag, attributes))
        texts.append([])
        if len(stack) == 2 and tag != root:
            raise stack[1].error(f"the outermost element is <{tag[:40]}>; it must be <{root}>")

    def end(tag: str) -> None:
        element = stack.pop()
        element.text = "".join(texts.pop())
        if tag in condense:
            stack[-1].items.append(condense[tag](element))
        else:
            stack[-1].children.append(element)

    def text(data: str) -> None:
        if not (stack[-1].children or stack[-1].items):
            texts[-1].append(data)

    def refuse_doctype(*_: object) -> None:
        line = parser.CurrentLineNumber + skipped
        raise stack[0].error(
            "a <!DOCTYPE> is not read, as it could define entities; remove it", line
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text, refuse_doctype
    try:
        for number, chunk in enumerate(pieces):
            if number == 0:  # Expat allows no blank line before the declaration.
                whole, chunk = chunk, chunk.removeprefix(codecs.BOM_UTF8).lstrip()
                skipped = whole.count(b"\n") - chunk.count(b"\n")
            parser.Parse(chunk, False)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        message = f"not well-formed XML: {expat.ErrorString(error.code)}"
        raise stack[0].error(message, error.lineno + skipped) from None
    except InputError:
        raise
    except (LookupError, ValueError):
        raise stack[0].error("its encoding is not read; save the file as UTF-8") from None
    return stack[0].children[0]
