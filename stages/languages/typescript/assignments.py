"""Assignments. In JavaScript they also declare: fields, prototype methods and CommonJS exports."""

from functools import partial

from tree_sitter import Node

from repolake.stages.languages.typescript.classes import base_class, class_body
from repolake.stages.languages.typescript.functions import function
from repolake.stages.languages.typescript.objects import add_member, add_properties
from repolake.stages.languages.typescript.patterns import assign, destructure
from repolake.stages.languages.typescript.state import (
    FUNCTIONS,
    GLOBALS,
    WHOLE_EXPORT,
    Holder,
    documented,
    file_of,
    syntax,
    unwrapped,
    visit_typed,
)
from repolake.stages.parse.facts import CONSTRUCTOR, EXPORTED, MEMBER, STAR, STATIC, USE_SITE, Definition
from repolake.stages.parse.terms import RUNTIME, SELF, UNKNOWN, Term
from repolake.stages.parse.walker import Walker


def accept_members(walker: Walker, definition: Definition, term: Term) -> None:
    """Let assignments to `term.name` add members to a function or a class."""
    file, terms, flags = file_of(walker), walker.terms, MEMBER | definition.flags & EXPORTED
    if definition.kind == "function":
        file.holders[term] = Holder(definition, flags, term)
    elif definition.kind == "class" and not file.typed:
        this = terms.type_variable(SELF, terms.instance(definition.term(terms)))
        file.holders[term] = Holder(definition, flags | STATIC, term)
        file.holders[this] = file.holders[terms.instance(term)] = Holder(definition, flags, this)


def function_or_class(walker: Walker, definition: Definition, node: Node, expected: Term = UNKNOWN) -> None:
    """Walk the value of a definition. A function that serves as a class is its own constructor."""
    if node.type.endswith(("class", "class_declaration")):
        class_body(walker, definition, node)
    elif definition.kind != "class":
        function(walker, definition, node, UNKNOWN, expected)
    else:
        with walker.inside(definition) as scope:
            constructor = walker.hidden(CONSTRUCTOR, "constructor", MEMBER)
            function(walker, constructor, node, scope.this)


def callable_kind(walker: Walker, name: str, node: Node) -> str:
    """Whether a function or class expression is a "class" or a "function"."""
    file = file_of(walker)
    if node.type == "class":
        return "class"
    if file.typed or node.type == "arrow_function":
        return "function"
    sets_fields = name[:1].isupper() and any(
        walker.source.data.startswith(b"this.", statement.start_byte)
        for statement in walker.operands(node.child_by_field_name("body"))
    )
    return "class" if sets_fields or name in file.constructors else "function"


@syntax.on("assignment_expression", "augmented_assignment_expression")
def assignment(walker: Walker, node: Node) -> Term:
    left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
    if left is None or right is None:
        return UNKNOWN
    if node.type != "assignment_expression" and walker.text(node.child(1)) not in ("??=", "||="):
        return [walker.visit(left), walker.visit(right)][0]
    if left.type == "member_expression":
        return _to_property(walker, node, left, right)
    if left.start_byte > node.start_byte:  # `using name = value`
        walker.bind(walker.text(left), value := walker.visit(right))
        return value
    if left.type == "identifier":
        value = visit_typed(walker, right, walker.lookup(walker.text(left), RUNTIME)[0])
    else:
        value = walker.visit(right)
    destructure(walker, left, value, partial(assign, walker))
    return value


def _to_property(walker: Walker, node: Node, left: Node, right: Node) -> Term:
    file, terms = file_of(walker), walker.terms
    receiver, name = left.child_by_field_name("object"), left.child_by_field_name("property")
    text = walker.text(name)
    if text == "exports" and walker.text(receiver) == "module":
        return export_whole(walker, left, right, node)
    subject = walker.visit(receiver)
    if text == "prototype" and (holder := file.holders.get(terms.instance(subject))):
        extend(walker, holder, right)
        return terms.instance(subject)
    holder = file.holders.get(subject) or _promoted(walker, subject, right)
    earlier = holder and file.members.get((holder.owner, text, bool(holder.flags & STATIC)))
    if holder and name and not earlier and text != "constructor" and not _declares_nothing(walker, right):
        member = add_member(walker, holder, name, right, node)
        accept_members(walker, member, terms.member(subject, text, RUNTIME))
        return member.type if member.kind == "alias" else member.term(terms)
    target = walker.member(subject, name, receiver, USE_SITE, RUNTIME)
    value = visit_typed(walker, right, target)
    if text and walker.text(receiver) in ("window", "globalThis"):
        walker.hidden(text, "alias", 0, value).home = GLOBALS
    if earlier and earlier.kind in ("field", "variable"):
        earlier.type = terms.either((earlier.type, value))
    return value


def _declares_nothing(walker: Walker, value: Node) -> bool:
    """`this.f = this.f.bind(this)`, and the `exports.f = void 0` with which compiled modules start."""
    return walker.source.data.endswith((b".bind(this)", b"void 0"), value.start_byte, value.end_byte)


def _promoted(walker: Walker, subject: Term, value: Node) -> Holder | None:
    """Give a type of its own to a variable of the module that is being given a method."""
    file = file_of(walker)
    variable = file.open_variables.get(subject)
    if file.typed or variable is None or not variable.name or value.type not in FUNCTIONS:
        return None
    with walker.inside(variable):
        own = walker.hidden("", "class", 0)
    own.bases, variable.type = (variable.type,), walker.terms.instance(own.term(walker.terms))
    holder = file.holders[subject] = Holder(own, MEMBER | variable.flags & EXPORTED, variable.type)
    file.holders[variable.type] = holder
    return holder


def extend(walker: Walker, holder: Holder, source: Node) -> None:
    """Give `holder` the members of a literal, or make any other object its base."""
    if source.type == "object":
        add_properties(walker, holder, source)
    elif holder.owner is not None:
        holder.owner.bases += (walker.visit(source),)
    else:
        walker.alias(STAR, walker.visit(source), MEMBER)


def inherit(walker: Walker, derived: Term, base: Node) -> None:
    """`inherits(Derived, Base)`."""
    holder, term = file_of(walker).holders.get(derived), base_class(walker, base)
    if holder is not None and holder.owner is not None:
        holder.owner.bases += (walker.terms.instance(term),)


def export_whole(walker: Walker, place: Node, value: Node, node: Node, name: str = WHOLE_EXPORT) -> Term:
    """`module.exports = value`, or under another `name`, a default export. A nameless value is called `default`."""
    file, value = file_of(walker), unwrapped(value) or value
    file.is_module = True
    if value.type == "object" and name == WHOLE_EXPORT:
        add_properties(walker, Holder(None, MEMBER | EXPORTED, file.exports), value)
        return file.exports
    around = walker.scope.owner
    if around is not None and around.kind in ("variable", "constant"):
        # `var app = module.exports = ...`
        walker.scope.owner, nameless = None, around.name
    else:
        nameless = "default"
    if value.type in FUNCTIONS or value.type == "class":
        own = value.child_by_field_name("name")
        called, body = walker.text(own) or nameless, value.child_by_field_name("body")
        kind = callable_kind(walker, called, value)
        definition = walker.define(own or place, kind, node, EXPORTED, body=body, doc=documented(node), called=called)
        accept_members(walker, definition, term := definition.term(walker.terms))
        function_or_class(walker, definition, value)
    elif value.type in ("identifier", "member_expression", "assignment_expression") or name == WHOLE_EXPORT:
        file.exported_names.add(walker.text(value))
        term = walker.use(value) if value.type == "identifier" and file.typed else walker.visit(value)
    else:
        definition = walker.define(place, "constant", node, EXPORTED, doc=documented(node), called="default")
        with walker.inside(definition):
            definition.type = walker.visit(value)
        term = definition.term(walker.terms)
    walker.scope.owner = around if name != WHOLE_EXPORT else None
    walker.alias(name, term, MEMBER)
    walker.scope.owner = around
    if name == WHOLE_EXPORT and term in file.holders:
        file.holders[file.exports] = file.holders[term]
    return term
