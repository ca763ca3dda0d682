"""Turn syntax trees into steps."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from kmgrules._matching.letters import fold
from kmgrules._matching.sentence import Sentence
from kmgrules._matching.steps import AnyWords, Chain, Choice, Edge, Frequency, Gap, Maybe, Named, OneWord, Step, Words
from kmgrules._matching.tokens import WORD_KINDS, Tokenizer
from kmgrules.grammars import nodes

_SMALL_LIST = 400


def _kind(kind: str, example: str) -> Step:
    return OneWord(lambda sentence: sentence.marks.get(kind, 0), example)


def _mark(name: str, punctuation: Sequence[str]) -> Step:
    return Edge(lambda clause: clause.sentence.marks.get(name, 0), punctuation="".join(punctuation[:1]))


BUILT_IN: Mapping[str, Step] = {
    "start": Edge(lambda clause: clause.openings(), is_opening=True),
    "begin": Edge(lambda clause: clause.beginning, is_opening=True),
    "end": Edge(lambda clause: 1 << clause.last),
    "any": OneWord(lambda _: -1, "x"),
    **{kind: _kind(kind, example) for kind, example in WORD_KINDS.items()},
}


class Compiler:
    """A named list is compiled when it is first needed, and shared by every pattern that uses it."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        lists: Callable[[str], Iterable[nodes.Node]],
        marks: Mapping[str, Sequence[str]],
        inflections: Mapping[str, Sequence[str]],
        frequency: Frequency,
    ) -> None:
        self._tokenizer, self._lists, self._frequency = tokenizer, lists, frequency
        self._endings = {form: [rule.partition(">")[::2] for rule in rules] for form, rules in inflections.items()}
        self._compiled: dict[nodes.Node, Step] = {
            **{nodes.Reference(name): _mark(name, punctuation) for name, punctuation in marks.items()},
            **{nodes.Reference(name): step for name, step in BUILT_IN.items()},
        }

    def any_of(self, trees: Iterable[nodes.Node]) -> Step:
        return self._choice([self.compile(tree) for tree in trees])

    def compile(self, node: nodes.Node) -> Step:
        if node not in self._compiled:
            self._compiled[node] = self._build(node)
        return self._compiled[node]

    def _build(self, node: nodes.Node) -> Step:
        match node:
            case nodes.Phrases(texts):
                return Words(filter(None, map(self._tokenizer.words, texts)), self._frequency)
            case nodes.Exact(text):
                return _exact(text)
            case nodes.Affix(prefix, suffix):
                return _affix(fold(prefix), fold(suffix))
            case nodes.Reference(name):
                return self.any_of(self._lists(name))
            case nodes.Skip(most):
                return Gap(most)
            case nodes.Sequence(items):
                return Chain([self.compile(item) for item in items])
            case nodes.Alternative(items):
                return self.any_of(items)
            case nodes.Optional(item):
                return Maybe(self.compile(item))
            case nodes.NotNext(item):
                refused = self.compile(item)
                return Edge(lambda clause: ~refused.anywhere(clause))
            case nodes.Inflected(item, form):
                return self._inflect(self.compile(item), form)
            case nodes.Capture(name, item):
                return Named(name, self.compile(item) if item else AnyWords())

    def _inflect(self, step: Step, form: str) -> Step:
        """Inflect the first word of each alternative: "look up" gives "looking up"."""
        if isinstance(step, Words):
            phrases = ((word, *phrase[1:]) for phrase in step.phrases for word in self._forms(phrase[0], form))
            return Words(phrases, self._frequency)
        if isinstance(step, Choice):
            return self._choice([self._inflect(option, form) for option in step.steps])
        if isinstance(step, Chain):
            return Chain([self._inflect(step.steps[0], form), *step.steps[1:]])
        return step

    def _forms(self, word: str, form: str) -> list[str]:
        endings = self._endings[form] if form else [("", ""), *(e for rules in self._endings.values() for e in rules)]
        return [word.removesuffix(old) + new for old, new in endings if word.endswith(old)]

    def _choice(self, options: list[Step]) -> Step:
        """Small word lists merge into one lookup. A large one stays shared, so a sentence is searched for it once."""
        steps = [inner for step in options for inner in (step.steps if isinstance(step, Choice) else [step])]
        small = [step for step in steps if isinstance(step, Words) and len(step.phrases) <= _SMALL_LIST]
        if len(small) > 1:
            steps = [step for step in steps if not (isinstance(step, Words) and len(step.phrases) <= _SMALL_LIST)]
            steps.append(Words((phrase for step in small for phrase in step.phrases), self._frequency))
        return steps[0] if len(steps) == 1 else Choice(steps)


def _exact(text: str) -> Step:
    def where(sentence: Sentence) -> int:
        if sentence.text.find(text, sentence.spans[0][0], sentence.spans[-1][1]) < 0:
            return 0
        spans = enumerate(sentence.spans)
        return sum(1 << at for at, (start, end) in spans if sentence.text[start:end].strip("`") == text)

    return OneWord(where, text, text)


def _affix(prefix: str, suffix: str) -> Step:
    def where(sentence: Sentence) -> int:
        if (prefix or suffix) not in " ".join(sentence.present):
            return 0
        found = sentence.positions.items()
        return sum(positions for word, positions in found if word.endswith(suffix) and word.startswith(prefix))

    # In `*.md` the letters after the dot are a whole piece; in `*ing` they are not.
    return OneWord(where, f"{prefix}x{suffix}", suffix if suffix[:1] in (".", "/", "-") else "")
