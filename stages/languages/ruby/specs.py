"""RSpec's groups and examples, and the same forms in minitest and Rails. A group is a class without a name."""

from tree_sitter import Node

from repolake.stages.languages.ruby.calls import block, macro
from repolake.stages.languages.ruby.declarations import method_scope, name_in, run_body
from repolake.stages.languages.ruby.macros import block_method, in_class_body
from repolake.stages.languages.ruby.place import GROUP, Place, as_member, entering, place_of
from repolake.stages.parse.facts import MEMBER
from repolake.stages.parse.terms import UNKNOWN
from repolake.stages.parse.walker import Walker

_MOST_TITLE = 200


def _in_tests(walker: Walker) -> bool:
    holder = place_of(walker).block
    return holder is not None and in_class_body(walker) and (holder.name == GROUP or "Test" in holder.address)


def _title(walker: Walker, arguments: list[Node]) -> str:
    named = arguments and arguments[0].type != "pair"
    return " ".join(name_in(walker, arguments[0]).split())[:_MOST_TITLE] if named else ""


@macro("describe", "context", "feature", "shared_examples", "shared_examples_for", "shared_context")
def group(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    written, receiver = node.child_by_field_name("block"), node.child_by_field_name("receiver")
    outer, terms, nested = place_of(walker), walker.terms, _in_tests(walker)
    if written is None or walker.scope.function or walker.text(receiver) not in ("", "RSpec"):
        return False
    if not nested and receiver is None and (walker.text(node.child(0)) == "context" or not arguments):
        return False
    described = [walker.visit(argument) for argument in arguments]
    definition = walker.hidden(GROUP, "class", 0)
    definition.bases = (outer.block.term(terms) if nested and outer.block else terms.library(GROUP),)
    scope = walker.inside(definition)
    with entering(walker, Place(outer.opening, definition, scope.this), scope):
        if arguments and arguments[0].type in ("constant", "scope_resolution"):
            walker.hidden("described_class", "method", MEMBER, described[0])
            walker.hidden("subject", "method", MEMBER, terms.inferred(terms.instance(described[0])))
        titles = walker.notes.setdefault("titles", [])
        titles.append(_title(walker, arguments))
        block(walker, written)
        titles.pop()
    return True


@macro("it", "specify", "example", "scenario", "test", "should")
def example(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    """An example is named by its title, and qualified by those of its groups, as RSpec's `-e` takes it."""
    written = node.child_by_field_name("block")
    if written is None or not _in_tests(walker):
        return False
    title = _title(walker, arguments) or " ".join(walker.text(written).split())[:_MOST_TITLE]
    with as_member(walker):
        test = walker.define(node.child(0) or node, "test", node, 0, body=written, role="test", called=title)
    if titles := walker.notes.get("titles"):
        walker.symbol(test).qualified_name = " ".join([*filter(None, titles), title])
    with method_scope(walker, test):
        walker.visit(node.child_by_field_name("arguments"))
        block(walker, written)
    return True


@macro("let", "let!", "subject", "subject!")
def let(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    written = node.child_by_field_name("block")
    if written is None or not _in_tests(walker):
        return False
    named = UNKNOWN
    if arguments and block_method(walker, node, arguments):
        named = walker.terms.call(walker.terms.member(place_of(walker).instance, name_in(walker, arguments[0])))
    if walker.text(node.child(0)).startswith("subject"):
        with as_member(walker):
            subject = walker.hidden("subject", "method", MEMBER, named)
        if not arguments:
            with method_scope(walker, subject):
                run_body(walker, subject, None, written.child_by_field_name("body"))
    return True


@macro("before", "after", "around", "setup", "teardown")
def hook(walker: Walker, node: Node, arguments: list[Node]) -> bool:
    written = node.child_by_field_name("block")
    if written is None or not _in_tests(walker):
        return False
    block(walker, written, this=place_of(walker).instance)
    return True
