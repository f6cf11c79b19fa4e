"""What a term can evaluate to. None means unknown."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from repolake.stages.parse.facts import Definition


class Known(Struct, frozen=True):
    """A language may add kinds of its own, and give them members in `Rules.member`."""


Value = Known | None
Bindings = dict[str, Value]  # what type variables stand for


class Found(Known, frozen=True):
    """Definitions that a name refers to: one, or the overloads of one. `receiver` is what they were reached on."""

    definitions: tuple[Definition, ...]
    receiver: Value = None
    arguments: tuple[Value, ...] = ()  # type arguments written at a call


class Instance(Known, frozen=True):
    type: Definition
    arguments: tuple[Value, ...] = ()


class External(Known, frozen=True):
    """A module, type or function outside the repository, by its last name; or an instance of such a type."""

    name: str
    instance: bool = False
    arguments: tuple[Value, ...] = ()


class TypeVariable(Known, frozen=True):
    name: str
    bound: Value


class Function(Known, frozen=True):
    parameters: tuple[Value, ...]
    result: Value


class Super(Known, frozen=True):
    this: Known
    after: Definition | None


class Module(Known, frozen=True):
    """A file of the repository, or a folder where a language imports those."""

    path: str


class Namespace(Known, frozen=True):
    name: str


class Likely(Known, frozen=True):
    """A value that is inferred rather than proved. Whatever follows from it is only likely too."""

    value: Known
    rivals: tuple[Known, ...] = ()  # what else it may be


class Marker(Known, frozen=True):
    name: str


OUTSIDE = Marker("outside")  # not of the repository, and of unknown type: what a library returns could be anything
NULL = Marker("null")
_MOST_RIVALS = 7


def is_own_class(receiver: Value, definition: Definition) -> bool:
    """Whether `definition` is the class of `receiver`, as `cls` is, rather than a class nested in it."""
    return type(receiver) is TypeVariable and type(receiver.bound) is Instance and receiver.bound.type is definition


def likely(value: Value) -> Value:
    return value if value is None or type(value) in (Likely, Marker) else Likely(value)


def one_of(values: Sequence[Value]) -> Value:
    """Likely the first of these that is known, and maybe one of the others."""
    flat = (each for value in values for each in ((value.value, *value.rivals) if type(value) is Likely else (value,)))
    known = [value for value in dict.fromkeys(flat) if value is not None and type(value) is not Marker]
    return Likely(known[0], tuple(known[1 : _MOST_RIVALS + 1])) if known else values[0]


def through(value: Likely, step: Callable[[Known], Value]) -> Value:
    """Take a step from each thing that a value may be."""
    return one_of([step(each) for each in (value.value, *value.rivals)]) if value.rivals else likely(step(value.value))


def plain(value: Value) -> Value:
    """The value, however sure."""
    return value.value if type(value) is Likely else value
