"""Bare and qualified names, as terms and sites."""

from tree_sitter import Node

from repolake.stages.languages.c.vocabulary import GLOBAL, STD
from repolake.stages.parse.facts import USE_SITE
from repolake.stages.parse.scope import Scope
from repolake.stages.parse.syntax import Syntax
from repolake.stages.parse.terms import ANY, OUTSIDE, SPECIAL, TYPE, UNKNOWN, Term
from repolake.stages.parse.walker import Walker

syntax = Syntax()

KEYWORDS = frozenset(
    """alignas alignof asm auto bool break case catch char class const const_cast constexpr continue decltype default
    defined delete do double dynamic_cast else enum explicit extern false float for friend goto if inline int long
    namespace new noexcept nullptr operator override private protected public register reinterpret_cast restrict return
    short signed sizeof static static_cast struct switch template this throw true try typedef typename typeof union
    unsigned using virtual void volatile while NULL __asm__ __attribute__ __typeof__ __volatile__""".split()  # noqa: SIM905
)
TEMPLATES = ("template_type", "template_function", "template_method")
_WRAPPERS = ("dependent_name", "dependent_type", "type_descriptor")


def is_cpp(walker: Walker) -> bool:
    return "cpp" in walker.notes


def free_name(walker: Walker, text: str, space: int) -> Term:
    """A name that no local binds. C has a single scope around its functions, so there is no chain to walk."""
    if "cpp" in walker.notes:
        return walker.terms.name(text, walker.scope.context, space)
    return walker.terms.add((SPECIAL, text, 0, (), space))


def lookup(walker: Walker, text: str, space: int) -> tuple[Term, bool]:
    """The term for a bare name, and whether it is a local variable."""
    holder: Scope | None = walker.scope
    while holder is not None and text not in holder.names:
        holder = holder.parent
    if holder is None:
        return free_name(walker, text, space), False
    term = holder.names[text]
    return (~term, False) if term < 0 else walker.lookup(text, space) if space == TYPE else (term, True)


def use(walker: Walker, node: Node, kind: int = USE_SITE, space: int = ANY) -> Term:
    text = walker.text(node)
    term, local = lookup(walker, text, space)
    if text and (not local or kind != USE_SITE):
        walker.sites.append(
            (node.start_byte, (text, kind, OUTSIDE if local else term, None), walker.scope.symbol, None)
        )
    return term


def steps(node: Node | None) -> list[Node | None]:
    """The parts of `a::b<T>::c`. A leading `::` is None."""
    parts: list[Node | None] = []
    while node is not None:
        kind = node.type
        if kind in ("qualified_identifier", "nested_namespace_specifier") and node.named_child_count:
            *scope, node = node.named_children
            parts.append(scope[0] if scope else None)
        elif kind in _WRAPPERS and node.named_child_count:
            node = node.named_children[-1]
        else:
            break
    return [*parts, node]


def bare(step: Node) -> Node:
    """One part of a name without its template arguments."""
    return (step.child_by_field_name("name") or step) if step.type in TEMPLATES else step


def template_arguments(walker: Walker, step: Node) -> tuple[Term, ...]:
    if step.type not in TEMPLATES:
        return ()
    return tuple([walker.visit(argument) for argument in walker.operands(step.child_by_field_name("arguments"))])


def scope_of(walker: Walker, scopes: list[Node | None]) -> Term | None:
    """What the parts before a name's last lead to; None if there are none."""
    term: Term | None = None
    for step in scopes:
        if step is None:
            term = walker.terms.namespace(GLOBAL)
        elif walker.text(step) == STD:
            term = walker.terms.member(walker.terms.namespace(GLOBAL), STD)
        else:
            term = step_into(walker, term, step, USE_SITE, TYPE)
    return term


def step_into(walker: Walker, scope: Term | None, step: Node, kind: int, space: int) -> Term:
    if step.type in ("decltype", "dependent_name"):
        walker.visit_children(step)
        return UNKNOWN
    name = bare(step)
    term = use(walker, name, kind, space) if scope is None else walker.member(scope, name, None, kind, space)
    arguments = template_arguments(walker, step)
    return walker.terms.instance(term, arguments) if arguments and space == TYPE else term


def named(walker: Walker, node: Node, kind: int = USE_SITE, space: int = ANY) -> Term:
    """What a name of any form refers to. Its last part is a site of this kind."""
    *scopes, last = steps(node)
    return step_into(walker, scope_of(walker, scopes), last or node, kind, space)
