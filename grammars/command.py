"""The notation for the commands that a check stops.

command = atoms term*
term    = ["!"] (("file" | "contains" | "on") "(" atoms ")" | "$" | atoms)
atoms   = (word | string) ("|" (word | string))*
"""

from functools import lru_cache

import pyparsing as pp

from kmgrules.grammars.nodes import Term
from kmgrules.grammars.parsing import parse_all


def _grammar() -> pp.ParserElement:
    atom = (pp.QuotedString('"') | pp.QuotedString("'") | pp.Regex(r"""[^\s|()"'!][^\s|()]*""")).set_name("a word")
    atoms = pp.Group(atom + pp.ZeroOrMore(pp.Suppress("|") - atom))
    function = pp.Regex(r"(file|contains|on)\(") - atoms - pp.Literal(")").set_name('")"')
    function.set_parse_action(lambda t: Term(t[0][:-1], tuple(t[1])))
    end = pp.Regex(r"\$(?!\S)").set_parse_action(lambda: Term("end", ()))
    words = atoms.copy().add_parse_action(lambda t: Term("words", tuple(t[0])))
    plain = (function | end | words).set_name("a word, a flag, file(), contains(), on() or $")
    absent = (pp.Suppress("!") - plain).set_parse_action(lambda t: Term(t[0].kind, t[0].atoms, is_absent=True))
    command = pp.Group(words.copy().set_name("a program") + pp.ZeroOrMore(absent | plain))
    return command + pp.StringEnd().set_name("the end of the command")


_GRAMMAR = _grammar()


@lru_cache(maxsize=1024)
def parse_command(source: str) -> tuple[Term, ...]:
    return tuple(parse_all(_GRAMMAR, source))
