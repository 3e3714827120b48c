"""Finds a function's description, and those of its parameters, in its docstring."""

import inspect
import re
from collections.abc import Collection

_ARGUMENTS = "args|arguments|parameters|params|keyword args|keyword arguments|other parameters|attributes|参数|入参"
_RETURNS = "returns?|返回值?|返回结果"
_OTHERS = "raises|yields|examples?|notes?|warnings?|see also|references|异常|示例|注意"
_COLON = "[:\uff1a]"

_HEADING = re.compile(
    rf"(?:(?P<arguments>{_ARGUMENTS})|(?P<returns>{_RETURNS})|{_OTHERS})\s*(?:(?P<colon>{_COLON})\s*(?P<rest>.*))?",
    re.IGNORECASE,
)
_RUN_ON = re.compile(rf"(?<=[.;\u3002\uff1b]) *(?=(?:Args|Returns|参数|返回值?){_COLON})")  # a heading after a sentence
_SPHINX = re.compile(r":(?:(param)\s+(?:[^:]*\s)?(\w+)|(returns?)|\w[^:]*):\s*(.*)")
_ANY = 1000
_TYPE = r"(?:\s*[(\uff08].*?[)\uff09])?"


def parse(docstring: str | None, names: Collection[str]) -> tuple[str, dict[str, str]]:
    """Reads Google, NumPy and Sphinx style, and sections that are written on one line."""
    sections: dict[str, list[str]] = {"text": [], "arguments": [], "numpy": [], "returns": [], "dropped": []}
    margin = _ANY  # what is indented further belongs to an argument
    lines, section = _RUN_ON.sub("\n", inspect.cleandoc(docstring or "")).splitlines(), "text"
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        text, underlined = line.strip(), _is_rule(following)
        heading = _HEADING.fullmatch(text)
        is_entry = section in ("arguments", "numpy") and re.split(rf"\s*{_COLON}", text)[0] in names
        if heading and (heading["colon"] or underlined) and not is_entry and (depth := _indent(line)) <= margin:
            margin = depth if heading["arguments"] and not heading["rest"] and _indent(following) > depth else _ANY
            section = "arguments" if heading["arguments"] else "returns" if heading["returns"] else "text"
            if section == "arguments" and underlined:
                section = "numpy"
            sections[section].append(text if section == "text" else heading["rest"] or "")
        elif field := _SPHINX.fullmatch(text):
            section = "arguments" if field[1] else "returns" if field[3] else "dropped"
            sections[section].append(f"{field[2]}: {field[4]}" if field[1] else field[4])
        elif not _is_rule(line):
            sections[section].append(line)

    description = "\n".join(sections["text"]).strip()
    if returns := " ".join(" ".join(sections["returns"]).split()):
        description = f"{description}\n\nReturns: {returns}".strip()
    return description, _entries(sections["arguments"], names) | _numpy_entries(sections["numpy"], names)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_rule(line: str) -> bool:
    return re.fullmatch(r"\s*-{3,}\s*", line) is not None


def _entries(lines: list[str], names: Collection[str]) -> dict[str, str]:
    """An entry starts a line, or follows a comma or a semicolon."""
    if not names:
        return {}
    choices = "|".join(map(re.escape, names))
    start = rf"(?:^|[,;\uff0c\uff1b\u3002])\s*(?:[-*]\s+)?\**({choices}){_TYPE}\s*(?:{_COLON}|\s-+\s)"
    parts = re.split(start, "\n".join(lines), flags=re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def _numpy_entries(lines: list[str], names: Collection[str]) -> dict[str, str]:
    """Names and a type are on one line, and the text is indented beneath."""
    found: dict[str, str] = {}
    current: list[str] = []
    for line in filter(str.strip, lines):
        if not line[0].isspace():
            current = [name for name in re.split(r"[\s,*]+", line.partition(":")[0]) if name in names]
            if inline := re.match(r"\w+: +(\S+ .*)", line):  # several words, straight after the colon, are no type
                found |= dict.fromkeys(current, inline[1])
            continue
        for name in current:
            found[name] = f"{found.get(name, '')} {line.strip()}".strip()
    return found
