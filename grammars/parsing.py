"""What both parsers share: the nesting limit, and errors that show no parser internals."""

from typing import Any

import pyparsing as pp

from kmgrules.grammars.nodes import GrammarError

MAX_NESTING = 32


def parse_all(grammar: pp.ParserElement, source: str) -> Any:
    _check_nesting(source)
    try:
        return grammar.parse_string(source)[0]
    except pp.ParseBaseException as error:
        raise GrammarError(error.msg.replace("Expected", "expected", 1), source, error.loc) from None
    except RecursionError:
        # Closing brackets inside quotes can hide depth from the count.
        raise GrammarError(f"nested more than {MAX_NESTING} deep", source, 0) from None


def _check_nesting(source: str) -> None:
    depth = 0
    for at, character in enumerate(source):
        depth += (character in "([{") - (character in ")]}")
        if depth > MAX_NESTING:
            raise GrammarError(f"nested more than {MAX_NESTING} deep", source, at)
