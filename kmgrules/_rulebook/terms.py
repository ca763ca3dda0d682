"""What comparing derives from a policy, once."""

from kmgrules._matching.letters import pieces
from kmgrules._matching.steps import Step
from kmgrules._policy.choices import Role
from kmgrules._policy.policy import Compiled


def wording_of(text: str) -> str:
    """A text less its case and punctuation. Signs stay: "C++" is not "C#", and "> 5" is not "< 5"."""
    return b" ".join(pieces(text)).decode() + "".join(sign for sign in text if sign in "<>=+#%")


class Terms:
    def __init__(self, policy: Compiled) -> None:
        model, stem = policy.model, policy.stemmer.stem

        def terms(words: str) -> tuple[str, ...]:
            return tuple(map(stem, words.casefold().split()))

        self.vocabulary: list[tuple[Step, tuple[Role | str, ...]]] = [
            *((pattern.step, (role,)) for role, pattern in model.marker.items()),
            *((pattern.step, terms(key)) for key, pattern in model.synonyms.items()),
        ]
        self.rivals = [frozenset(terms(group)) for group in model.comparison.rivals]
        self.implied = {stem(word.casefold()): terms(others) for word, others in model.implies.items()}
        self.repeatable = terms(model.comparison.repeatable)
        self.light_verbs = frozenset(terms(model.comparison.light_verbs))
        self.harmless = frozenset(terms(" ".join(model.comparison.not_narrowing)))
