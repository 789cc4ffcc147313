"""Reading config.yaml into named values that remember their lines.

Values stay text until the setting's own type reads them. YAML's guesses would turn the channel NO into false and the
password 0123 into 83. Errors quote no value, since any line may hold a secret.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError

LARGEST_FILE = 1 << 20
MOST_ENTRIES = 50_000
DEEPEST = 10

_YAML_TAG = "tag:yaml.org,2002:"


class Entry(NamedTuple):
    name: tuple[str, ...]
    value: Any
    """Text or a list of texts. None for the heading of a section, and for a key with nothing after it."""
    place: str


def read_entries(path: Path) -> list[Entry]:
    with file_errors("read", path), path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise InputError(f"{path} is larger than 1 MiB, too large for a file of settings")
    try:
        # LibYAML's loader, since the one in Python refuses a tab after a colon or a value.
        documents = [root for root in yaml.compose_all(content, yaml.CSafeLoader) if not _is_null(root)]
        if len(documents) > 1:
            raise InputError(f"{_place(path, documents[1])}: a second document starts here; remove the --- above it")
        entries = list(islice(_entries(path, documents[0], ()), MOST_ENTRIES + 1)) if documents else []
    except yaml.reader.ReaderError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_problem(path, content, error)) from None
    if len(entries) > MOST_ENTRIES:
        raise InputError(f"{path} has more than {MOST_ENTRIES:,} settings")
    return entries


def _entries(path: Path, section: yaml.Node, above: tuple[str, ...]) -> Iterator[Entry]:
    if not isinstance(section, yaml.MappingNode):
        raise InputError(f"{_place(path, section)}: write settings as `key: value`, with a space after the colon")
    if len(above) > DEEPEST:
        raise InputError(f"{_place(path, section)}: this is nested too deeply")
    for key, node in _pairs(path, section):
        name, place = (*above, _text(path, key)), _place(path, key)
        if isinstance(node, yaml.MappingNode):
            yield Entry(name, None, place)
            yield from _entries(path, node, name)
        elif isinstance(node, yaml.SequenceNode):
            yield Entry(name, [_text(path, item) for item in node.value], place)
        else:
            yield Entry(name, None if _is_null(node) else _text(path, node), place)


def _pairs(path: Path, section: yaml.MappingNode) -> list[tuple[yaml.Node, yaml.Node]]:
    """A mapping's keys with those that `<<: *anchor` adds. With no merge, a key that is set twice comes twice."""
    if any(key.tag == _YAML_TAG + "merge" for key, _ in section.value):
        yaml.constructor.SafeConstructor().flatten_mapping(section)
        section.value = list({_text(path, key): (key, node) for key, node in section.value}.values())
    return list(section.value)


def _text(path: Path, node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise InputError(f"{_place(path, node)}: write each setting as `key: value`, with no dash or bracket before it")
    if not node.tag.startswith(_YAML_TAG):
        raise InputError(f"{_place(path, node)}: put quotes around a value that starts with !")
    if not node.style and node.value.startswith(("“", "”", "„", "\N{LEFT SINGLE QUOTATION MARK}", "’")):
        raise InputError(f"{_place(path, node)}: use straight quotes, not curly ones")
    return str(node.value)


def _is_null(node: yaml.Node) -> bool:
    return node.tag == _YAML_TAG + "null"


def _place(path: Path, node: yaml.Node) -> str:
    return f"{path}, line {node.start_mark.line + 1}"


def _syntax_problem(path: Path, content: bytes, error: yaml.MarkedYAMLError) -> str:
    """PyYAML's own message shows the line and quotes parts of it."""
    problem = error.problem or ""
    in_token = error.context_mark and "scanning" in (error.context or "") and "tab" not in problem
    mark = error.context_mark if in_token else error.problem_mark
    place = f"{path}, line {mark.line + 1}" if mark else str(path)
    opening = b"".join(content.splitlines()[mark.line : mark.line + 1]).lstrip(b" ") if mark else b""
    if "nesting" in problem:
        return f"{place}: this is nested too deeply"
    if "tab" in problem or opening.startswith(b"\t"):
        return f"{place}: YAML does not allow a tab here; use spaces"
    if b"`" in opening:
        return f"{place}: remove the backticks, or put quotes around a value that starts with one"
    if (found := content.find("\N{NO-BREAK SPACE}".encode())) >= 0:
        line = content.count(b"\n", 0, found) + 1
        return f"{place}: this is not valid YAML; line {line} has a no-break space, so retype its spaces"
    if "escape" in problem or b"\\" in opening:
        return f"{place}: put a value with backslashes in single quotes, not double ones"
    return (
        f"{place}: this is not valid YAML; check the indentation, the colon and space after each key here and on the "
        "line before, and put quotes around a value that has punctuation"
    )
