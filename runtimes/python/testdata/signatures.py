"""Prints each native method that the interpreter would call with the wrong signature.

C lets that pass, and WebAssembly traps. /work/head.wasm is the start of the image's module.
"""

import collections
import importlib
import io
import sys
import types
import warnings

import numpy as np


def number(stream, shift=0):
    byte = stream.read(1)[0]
    return (byte & 0x7F) << shift | (number(stream, shift + 7) if byte & 0x80 else 0)


def each(stream, read):
    return [read(stream) for _ in range(number(stream))]


def sized(stream):
    return stream.read(number(stream))


def signatures():
    """Returns the parameters and results of each function, by its pointer."""
    with open("/work/head.wasm", "rb") as file:
        file.seek(8)
        sections = {}
        while 9 not in sections:
            kind = number(file)
            sections[kind] = io.BytesIO(sized(file))
    shapes = each(sections[1], lambda s: (s.read(1), sized(s), sized(s))[1:])
    functions = each(sections[2], lambda s: (sized(s), sized(s), s.read(1), number(s))[3]) + each(sections[3], number)
    assert sections[9].read(5) == b"\x01\x00\x41\x01\x0b"  # one segment, from 1
    return [None, *(shapes[functions[index]] for index in each(sections[9], number))]


def words(address, count):
    interface = {"data": (address, True), "shape": (count,), "typestr": "<u4", "version": 3}
    return np.asarray(types.SimpleNamespace(__array_interface__=interface)).tolist()


def members():
    warnings.simplefilter("ignore")
    owners = [importlib.import_module(name) for name in sys.builtin_module_names]
    classes = [object]
    for known in classes:
        classes += [each for each in type.__subclasses__(known) if each not in classes]
    for owner in owners + classes:
        for name, member in vars(owner).items():
            yield f"{owner.__name__}.{name}", member.__func__ if isinstance(member, staticmethod) else member


def of_words(count):
    return b"\x7f" * count, b"\x7f"


table, checked, slots = signatures(), [], collections.defaultdict(list)
for name, member in members():
    _, _, function, _, _, definition, wrapped = words(id(member), 7)
    if isinstance(member, types.BuiltinFunctionType | types.MethodDescriptorType | types.ClassMethodDescriptorType):
        _, pointer, flags = words(function if isinstance(member, types.BuiltinFunctionType) else definition, 3)
        checked.append((name, pointer, of_words(2 + (flags & 0x282).bit_count())))  # keywords, fast call, class
    elif isinstance(member, types.GetSetDescriptorType):
        _, getter, setter = words(definition, 3)
        checked += (name, getter, of_words(2)), (name + "=", setter, of_words(3))
    elif isinstance(member, types.WrapperDescriptorType):
        slots[definition].append((name, wrapped))
for users in slots.values():
    usual = collections.Counter(table[pointer] for _, pointer in users).most_common(1)[0][0]
    checked += [(name, pointer, usual) for name, pointer in users]

assert len(checked) > 10_000
for name in sorted({name for name, pointer, wanted in checked if pointer and table[pointer] != wanted}):
    print(name)
