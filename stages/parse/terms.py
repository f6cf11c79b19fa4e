"""Terms: what a file says about the meaning of an expression, for the resolver to evaluate later.

The parser replaces each local by the term it holds, so a term starts from a name that leaves the function, and
`self.a.b()` written a hundred times in a class is one term. A term is its index in the file's list.
"""

from collections.abc import Iterable

Term = int
Row = tuple[int, str, Term, tuple[Term, ...], int]  # operation, name, subject, operands, number

(
    NOTHING,
    LIBRARY,
    NAME,
    DEFINED,
    MODULE,
    NAMESPACE,
    MEMBER,
    CALL,
    INSTANCE,
    TYPE_OF,
    TYPE_VARIABLE,
    SUPER,
    FUNCTION,
    EXPECTED,
    PARAMETER,
    ELEMENT,
    EITHER,
    FIRST,
    LOCAL,
    INFERRED,
    SPECIAL,
) = range(21)

# The first three terms of every file.
UNKNOWN: Term = 0
OUTSIDE: Term = 1  # certainly not a symbol of the repository, and of unknown type
NULL: Term = 2

# What a name may refer to. A language with a single space of names uses ANY throughout.
ANY, TYPE, METHOD, VARIABLE, RUNTIME = range(5)

# Ways to take an element; a number from 0 is a position in a tuple, or among a library type's arguments.
ITERATE, INDEX, UNWRAP = -1, -2, -3

SELF = "Self"  # the type variable that stands for the receiver
_MOST_ALTERNATIVES = 8


def library_row(name: str) -> Row:
    """The row of `Terms.library(name)`, for a handler that runs too often to build it each time."""
    return LIBRARY, name, 0, (), 0


class Terms:
    """Builds a file's terms, each distinct one once. A term for a type is the term for a value of that type."""

    def __init__(self) -> None:
        self.rows: list[Row] = [(NOTHING, "", 0, (), number) for number in (UNKNOWN, OUTSIDE, NULL)]
        self._known: dict[Row, Term] = {}

    def add(self, row: Row) -> Term:
        term = self._known.get(row)
        if term is None:
            term = self._known[row] = len(self.rows)
            self.rows.append(row)
        return term

    def library(self, name: str, *arguments: Term) -> Term:
        """A value of a built-in type, whatever the repository calls its own: a literal, an array, a tuple."""
        return self.add((LIBRARY, name, 0, arguments, 0))

    def name(self, name: str, context: Term, space: int = ANY) -> Term:
        """A name that no local binds, looked up from the definition `context` outwards."""
        return self.add((NAME, name, context, (), space))

    def module(self, spec: str, style: int = 0) -> Term:
        """What the language's `Rules.module` finds for an import's text."""
        return self.add((MODULE, spec, 0, (), style))

    def namespace(self, name: str) -> Term:
        """All definitions, in any file, whose `home` is this dotted name."""
        return self.add((NAMESPACE, name, 0, (), 0))

    def member(self, subject: Term, name: str, space: int = ANY) -> Term:
        return self.add((MEMBER, name, subject, (), space))

    def call(self, callee: Term, arguments: tuple[Term, ...] | None = None) -> Term:
        """The result of a call or construction. Without `arguments`, overloads and generics are not weighed."""
        return self.add((CALL, "", callee, arguments or (), int(arguments is not None)))

    def instance(self, named: Term, arguments: tuple[Term, ...] = ()) -> Term:
        """A value of the type that `named` names, with these type arguments."""
        return named and self.add((INSTANCE, "", named, arguments, 0))

    def type_of(self, value: Term) -> Term:
        """The class of a value, as `type(x)` gives it."""
        return value and self.add((TYPE_OF, "", value, (), 0))

    def type_variable(self, name: str, bound: Term = UNKNOWN) -> Term:
        return self.add((TYPE_VARIABLE, name, bound, (), 0))

    def super(self, this: Term, after: Term = UNKNOWN) -> Term:
        """A value whose members are sought among its bases; with `after`, among those that follow that type."""
        return this and self.add((SUPER, "", this, (after,), 0))

    def function(self, parameters: tuple[Term, ...], result: Term = UNKNOWN) -> Term:
        """A function type, or a lambda."""
        return self.add((FUNCTION, "", result, parameters, 0))

    def expected(self, callee: Term, arguments: tuple[Term, ...], position: int) -> Term:
        """The type that a call expects of one argument."""
        return callee and self.add((EXPECTED, "", callee, arguments, position))

    def parameter(self, function: Term, position: int) -> Term:
        """A parameter of a function type or single-method interface: how a lambda's parameters get their types."""
        return function and self.add((PARAMETER, "", function, (), position))

    def element(self, container: Term, how: int) -> Term:
        return container and self.add((ELEMENT, "", container, (), how))

    def either(self, alternatives: Iterable[Term]) -> Term:
        """One of several values. It is the first known one, and only likely unless all but nulls agree."""
        flat: dict[Term, None] = {}
        for term in alternatives:
            if self.rows[term][0] == EITHER:
                flat.update(dict.fromkeys(self.rows[term][3]))
            else:
                flat[term] = None
        flat.pop(NULL, None)
        if len(flat) < 2:
            return next(iter(flat), NULL)
        kept = tuple(flat) if len(flat) <= _MOST_ALTERNATIVES else (*list(flat)[: _MOST_ALTERNATIVES - 1], UNKNOWN)
        return self.add((EITHER, "", 0, kept, 0))

    def first(self, *lookups: Term) -> Term:
        """The first of several lookups that finds something in the repository, else the last."""
        return self.add((FIRST, "", 0, lookups, 0))

    def local(self, value: Term) -> Term:
        """For the site of a local variable. It is external, and likely a way to reach what the variable holds."""
        return self.add((LOCAL, "", value, (), 0)) if value > NULL else OUTSIDE

    def inferred(self, value: Term) -> Term:
        """The same value, but never better than likely."""
        return value if value <= NULL or self.rows[value][0] == INFERRED else self.add((INFERRED, "", value, (), 0))

    def special(self, name: str, subject: Term = UNKNOWN, operands: tuple[Term, ...] = (), number: int = 0) -> Term:
        """A term of one language's own, which its `Rules.special` evaluates."""
        return self.add((SPECIAL, name, subject, operands, number))
