"""The condition language of `when`.

either = both ("or" both)*
both   = term ("and" term)*
term   = ["not"] (name ["(" string ")"] | "(" either ")")
"""

from functools import lru_cache

import pyparsing as pp

from kmgrules.grammars import nodes
from kmgrules.grammars.parsing import parse_all


def _grammar() -> pp.ParserElement:
    either = pp.Forward()
    and_, or_, not_ = (pp.Keyword(word, ident_chars=pp.identbodychars + "-") for word in ("and", "or", "not"))
    opening, closing = pp.Suppress("("), pp.Literal(")").set_name('")"').suppress()
    argument = opening - pp.QuotedString('"').set_name("a path in double quotes") - closing
    fact = pp.Regex(r"(?!(?:and|or|not)(?![\w-]))[^\W\d][\w-]*") + pp.Opt(argument)
    fact.set_parse_action(lambda _, at, t: nodes.Fact(t[0], t[1] if len(t) > 1 else None, at))
    atom = (fact | opening - either - closing).set_name('a fact or "("')
    term = ((not_ - atom).set_parse_action(lambda t: nodes.Not(t[1])) | atom).set_name('a fact, "not" or "("')
    both = term + pp.ZeroOrMore(and_.suppress() - term)
    both.set_parse_action(lambda t: nodes.And(tuple(t)) if len(t) > 1 else t[0])
    choice = both + pp.ZeroOrMore(or_.suppress() - both)
    either <<= choice.set_parse_action(lambda t: nodes.Or(tuple(t)) if len(t) > 1 else t[0])
    return (either + pp.StringEnd().set_name('"and", "or" or the end of the condition')).parse_with_tabs()


_GRAMMAR = _grammar()


@lru_cache(maxsize=1024)
def parse_condition(source: str) -> nodes.Test:
    tree: nodes.Test = parse_all(_GRAMMAR, source)
    return tree
