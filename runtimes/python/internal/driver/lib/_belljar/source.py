"""Turns what a model wrote into a code object. Source that is valid Python is never changed."""

import contextlib
import io
import linecache
import re
import tokenize
from types import CodeType

import _belljar_native as native

# The global that receives the final expression. It is no identifier, so it hides nothing.
VALUE = "<value>"

_OPENING_FENCE = re.compile(r"\s*?(?:^|\n)[ \t]*(```+|~~~+)[\w+. \t-]*(?=\n)")
_FIRST_CODE = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)


def compile_script(data: bytes, filename: str) -> CodeType:
    text = _decode(data, filename)
    if not text[:1].isalpha():
        text = _dedent(_unfence(text))
    # Without a time, the entry is never checked against a file.
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    linecache.cache[filename] = (len(text), None, lines, filename)
    return native.compile_script(text, filename, VALUE)


def _decode(data: bytes, filename: str) -> str:
    encoding = "utf-8"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding = "utf-16"
    elif b"coding" in data[:1000]:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SyntaxError(
            f"the source is not valid {error.encoding}; save it as UTF-8", (filename, line, 0, "")
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _unfence(text: str) -> str:
    """Blanks one outer Markdown fence, so that lines keep their numbers."""
    opening = _OPENING_FENCE.match(text)
    if not opening:
        return text
    body = text[opening.end() :].rstrip()
    if body.endswith(fence := opening[1]):
        body = body.rstrip(fence[0]).rstrip(" \t")
    return "\n" * opening[0].count("\n") + body


def _dedent(text: str) -> str:
    """Removes an indent that all the code has. Long strings lose it too, if all of theirs have it."""
    first = _FIRST_CODE.search(text)
    if not first or not (margin := first[1]):
        return text
    lines, quoted = text.split("\n"), _lines_in_strings(text)
    short = {n for n, line in enumerate(lines) if line.strip() and not line.startswith(margin)}
    kept = quoted if short & quoted else set()
    if any(not lines[n].lstrip().startswith("#") for n in short - quoted):
        return text
    return "\n".join(line if n in kept else line.removeprefix(margin) for n, line in enumerate(lines))


def _lines_in_strings(text: str) -> set[int]:
    lines: set[int] = set()
    with contextlib.suppress(SyntaxError, tokenize.TokenError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type in (tokenize.STRING, tokenize.FSTRING_MIDDLE):
                lines.update(range(token.start[0], token.end[0]))
    return lines
