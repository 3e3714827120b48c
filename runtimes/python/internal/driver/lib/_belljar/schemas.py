"""Turns type annotations into JSON Schema, each with the function that turns valid JSON into that type."""

import collections.abc as abc
import contextlib
import dataclasses
import datetime
import enum
import inspect
import pathlib
import types
import typing
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import belljar

from . import docstrings, values

type Schema = dict[str, Any]

ABSENT = inspect.Parameter.empty


class Type(NamedTuple):
    schema: Schema
    convert: Callable[[Any], Any]


class Member(NamedTuple):
    """A parameter of a function, or a field of a class."""

    annotation: Any
    required: bool
    default: Any = ABSENT


def untyped(value: Any) -> Any:
    """Arguments are parsed with Decimal, for the parameters that want every digit."""
    match value:
        case Decimal():
            return float(value)
        case list():
            return [untyped(item) for item in value]
        case dict():
            return {key: untyped(item) for key, item in value.items()}
    return value


_SIMPLE: dict[Any, Type] = {
    Any: Type({}, untyped),
    object: Type({}, untyped),
    ABSENT: Type({}, untyped),
    types.NoneType: Type({"type": "null"}, untyped),
    str: Type({"type": "string"}, str),
    bool: Type({"type": "boolean"}, bool),
    int: Type({"type": "integer"}, int),
    float: Type({"type": "number"}, float),
    Decimal: Type({"type": "number"}, Decimal),
    UUID: Type({"type": "string", "format": "uuid"}, UUID),
    pathlib.Path: Type({"type": "string"}, pathlib.Path),
    datetime.date: Type({"type": "string", "format": "date"}, datetime.date.fromisoformat),
    datetime.datetime: Type({"type": "string", "format": "date-time"}, datetime.datetime.fromisoformat),
}
_COLLECTIONS: dict[Any, type] = {
    list: list, abc.Sequence: list, abc.Iterable: list, abc.Collection: list, abc.MutableSequence: list,
    set: set, abc.Set: set, frozenset: frozenset, tuple: tuple,
}  # fmt: skip
_JSON_TYPES: dict[type, str] = {
    types.NoneType: "null", bool: "boolean", int: "integer", float: "number", Decimal: "number",
    str: "string", list: "array", dict: "object",
}  # fmt: skip
_BOUNDS = {
    "description": "description", "ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf", "min_length": "minLength", "max_length": "maxLength", "pattern": "pattern",
}  # fmt: skip


class Describer:
    """Describes the types of one tool."""

    def __init__(self) -> None:
        self.definitions: Schema = {}  # of the classes that hold themselves
        self.runs_code = False  # converting calls a class's constructor, which may refuse
        self._open: dict[type, list[Type]] = {}

    def describe(self, annotation: Any) -> Type:
        annotation = types.NoneType if annotation is None else annotation
        origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
        if origin is typing.Annotated:
            return _annotated(self.describe(arguments[0]), arguments[1:])
        if origin in (typing.Required, typing.NotRequired, typing.ReadOnly, typing.Final):
            return self.describe(arguments[0])
        if isinstance(annotation, typing.NewType):
            return self.describe(annotation.__supertype__)
        if isinstance(annotation, typing.TypeAliasType):
            return self.describe(annotation.__value__)
        if origin in (typing.Union, types.UnionType):
            return _union([self.describe(choice) for choice in arguments])
        if origin is typing.Literal or isinstance(origin, enum.EnumType):
            return _choice(list(arguments or annotation))
        if origin in _SIMPLE:
            return _SIMPLE[origin]
        if origin is tuple and arguments and ... not in arguments:
            return _tuple([self.describe(item) for item in arguments])
        if make := _COLLECTIONS.get(origin):
            item = self.describe(arguments[0] if arguments else Any)
            return Type({"type": "array", "items": item.schema}, lambda given: make(map(item.convert, given)))
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return self._mapping(*(arguments or (str, Any)))
        if dataclasses.is_dataclass(origin) or typing.is_typeddict(origin) or hasattr(origin, "_field_defaults"):
            return self._class(origin)
        raise TypeError(f"{annotation!r} has no form in JSON; use str, int, float, bool, list, dict or a dataclass")

    def members(self, members: dict[str, Member], notes: dict[str, str]) -> Type:
        """Describes an object. Its conversion gives a dict."""
        inline = {name: m.default for name, m in members.items() if isinstance(m.default, belljar.Field)}
        members = members | {name: _unfold(members[name], field) for name, field in inline.items()}
        found = {name: self._member(name, member, notes.get(name)) for name, member in members.items()}
        schema: Schema = {"type": "object", "properties": {name: t.schema for name, t in found.items()}}
        # What may be None may be left out, since some models cannot send null.
        nones = {name: None for name, t in found.items() if members[name].required and _accepts(t.schema, None, True)}
        if required := [name for name, member in members.items() if member.required and name not in nones]:
            schema["required"] = required
        schema["additionalProperties"] = False

        absent = nones | {name: field.default for name, field in inline.items() if field.default is not ...}

        def convert(given: dict[str, Any]) -> dict[str, Any]:
            return absent | {key: found[key].convert(v) if key in found else untyped(v) for key, v in given.items()}

        return Type(schema, convert)

    def _member(self, name: str, member: Member, note: str | None) -> Type:
        annotation = member.annotation
        if annotation is ABSENT and type(member.default) in (bool, int, float, str):
            annotation = type(member.default)
        try:
            schema, convert = self.describe(annotation)
        except TypeError as error:
            raise TypeError(f"{name}: {error}") from None
        if note and "description" not in schema:
            schema = schema | {"description": note}
        if member.default is not ABSENT and member.default is not None:
            with contextlib.suppress(TypeError):  # a default need not have a form in JSON
                if _accepts(schema, default := values.plain(member.default)):
                    schema = schema | {"default": default}
        return Type(schema, convert)

    def _mapping(self, key_type: Any, value_type: Any) -> Type:
        key, value = self.describe(key_type), self.describe(value_type)
        schema: Schema = {"type": "object", "additionalProperties": value.schema or True}
        if key_type is int:
            schema["propertyNames"] = {"pattern": "^-?[0-9]+$"}
        elif key.schema.get("type", "string") != "string":
            raise TypeError("the keys of a dict must be str or int")
        elif key.schema.keys() - {"type"}:
            schema["propertyNames"] = key.schema
        return Type(schema, lambda given: {key.convert(k): value.convert(v) for k, v in given.items()})

    def _class(self, cls: Any) -> Type:
        if cls in self._open:
            finished = self._open[cls]
            self.definitions[cls.__name__] = {}
            reference = {"type": "object", "$ref": f"#/$defs/{cls.__name__}"}
            return Type(reference, lambda given: finished[0].convert(given))
        self._open[cls] = []
        members = _fields(cls)
        schema, convert = self.members(members, docstrings.parse(cls.__doc__, members)[1])
        self.runs_code = self.runs_code or hasattr(cls, "__post_init__")
        described = Type(schema, lambda given: cls(**convert(given)))
        self._open.pop(cls).append(described)
        if cls.__name__ in self.definitions:
            self.definitions[cls.__name__] = schema
        return described


def _unfold(member: Member, field: belljar.Field) -> Member:
    """Takes a Field that stands as a default for what it says."""
    annotation = Any if member.annotation is ABSENT else member.annotation
    required = field.default is ...
    return Member(typing.Annotated[annotation, field], required, ABSENT if required else field.default)


def _fields(cls: Any) -> dict[str, Member]:
    hints = typing.get_type_hints(cls, include_extras=True)
    if typing.is_typeddict(cls):
        marks: dict[Any, bool] = {typing.Required: True, typing.NotRequired: False}  # missed in postponed annotations
        return {
            n: Member(hint, marks.get(typing.get_origin(hint), n in cls.__required_keys__)) for n, hint in hints.items()
        }
    factories = {f.name for f in getattr(cls, "__dataclass_fields__", {}).values() if callable(f.default_factory)}
    return {
        name: Member(hints.get(name, ABSENT), p.default is ABSENT, ABSENT if name in factories else p.default)
        for name, p in inspect.signature(cls).parameters.items()
    }


def _annotated(base: Type, notes: tuple[Any, ...]) -> Type:
    added: Schema = {}
    for note in notes:
        if isinstance(note, str):
            added["description"] = note
        elif isinstance(note, dict):
            added |= {_BOUNDS.get(key, str(key)): value for key, value in note.items()}
        elif isinstance(note, range):
            added |= {"minimum": note.start, "exclusiveMaximum": note.stop}
        else:
            added |= {word: getattr(note, n) for n, word in _BOUNDS.items() if getattr(note, n, None) is not None}
            added |= {"writeOnly": True} if getattr(note, "secret", False) else {}
    if _accepts(base.schema, [], True):
        added = {key.replace("Length", "Items"): value for key, value in added.items()}
    return Type(base.schema | added, base.convert)


def _accepts(schema: Schema, value: Any, outright: bool = False) -> bool:
    """Goes by the type alone. With outright, a schema that names no type does not count."""
    if "anyOf" in schema:
        return any(_accepts(choice, value, outright) for choice in schema["anyOf"])
    if "enum" in schema:
        return untyped(value) in schema["enum"]
    wanted, given = schema.get("type"), _JSON_TYPES[type(value)]
    return wanted == given or (wanted, given) == ("number", "integer") or (wanted is None and not outright)


def _union(choices: list[Type]) -> Type:
    def convert(given: Any) -> Any:
        failure: Exception = TypeError("it fits none of its types")
        for schema, convert_one in sorted(choices, key=lambda c: c.schema.get("type") == "number"):  # an int stays one
            if _accepts(schema, given) and _has_members(schema, given):
                try:
                    return convert_one(given)
                except (TypeError, ValueError, KeyError) as error:
                    failure = error
        raise failure

    return Type({"anyOf": [choice.schema for choice in choices]}, convert)


def _has_members(schema: Schema, given: Any) -> bool:
    if "properties" not in schema:
        return True
    known = schema["properties"]
    return given.keys() >= set(schema.get("required", ())) and all(
        k in known and _accepts(known[k], v) for k, v in given.items()
    )


def _choice(members: list[Any]) -> Type:
    plain = [values.plain(member) for member in members]
    kinds = {_JSON_TYPES[type(value)] for value in plain}
    schema: Schema = {"type": kinds.pop()} if len(kinds) == 1 else {}
    return Type(schema | {"enum": plain}, lambda given: members[plain.index(untyped(given))])


def _tuple(items: list[Type]) -> Type:
    schema = {"type": "array", "prefixItems": [i.schema for i in items], "minItems": len(items), "maxItems": len(items)}
    return Type(schema, lambda given: tuple(item.convert(value) for item, value in zip(items, given, strict=True)))
