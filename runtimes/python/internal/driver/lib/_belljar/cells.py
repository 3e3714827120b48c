"""Keeps a cell's source, for tracebacks, only while some of its code lives, lest a session grow with each call."""

import linecache
import weakref
from collections.abc import Iterator
from types import CodeType

from . import source

# By filename, and then by id, since references to equal code objects are equal.
_living: dict[str, dict[int, weakref.ref[CodeType]]] = {}


def compile_cell(data: bytes, filename: str) -> CodeType:
    def died(reference: weakref.ref[CodeType]) -> None:
        del _living[filename][id(reference)]
        if not _living[filename]:
            del _living[filename]
            linecache.cache.pop(filename, None)

    try:
        code = source.compile_script(data, filename)
    except BaseException:
        linecache.cache.pop(filename, None)  # a SyntaxError carries its own line
        raise
    references = [weakref.ref(part, died) for part in _parts(code)]
    _living[filename] = {id(reference): reference for reference in references}
    return code


def _parts(code: CodeType) -> Iterator[CodeType]:
    waiting = [code]
    while waiting:
        yield (part := waiting.pop())
        waiting += [constant for constant in part.co_consts if isinstance(constant, CodeType)]
