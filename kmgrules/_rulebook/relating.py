"""Compare a rule with those in force, in their settings: their paths, and the words that introduce them."""

from collections.abc import Iterator

from kmgrules._policy.policy import Compiled
from kmgrules._rulebook.compare import Parsed, relate, worth_parsing
from kmgrules._rulebook.rulebook import Rulebook, SavedRule
from kmgrules._rulebook.scopes import covers, overlap
from kmgrules._vocabulary import Relation
from kmgrules._workspace.rulefile import is_introduction


def reading(saved: SavedRule, policy: Compiled) -> Parsed | None:
    """What a line asks by itself. None if it only introduces other lines, or holds only in some case."""
    text = in_own_words(saved, policy)
    return Parsed(text, policy) if text and not is_introduction(text) else None


def in_own_words(saved: SavedRule, policy: Compiled) -> str:
    """With the "never" of a heading such as "Don't". Empty if its lead-in limits it to some case."""
    rule, words = saved.rule, policy.model.comparison
    if policy.occurs(words.narrowing_lead, rule.lead_in):
        return ""
    if policy.occurs(words.negating_lead, rule.lead_in) or rule.text.lstrip("*_ ").startswith(words.negating_signs):
        is_negative = any(one.forbids for one in Parsed(rule.text, policy).directives)
        return rule.text if is_negative else f"{words.negation} {rule.text}"
    return rule.text


def standing_alone(saved: SavedRule, policy: Compiled) -> str:
    """To quote or move it: with the "Never" or the condition that only its lead-in says."""
    rule, words, lead = saved.rule, policy.model.comparison, saved.rule.lead_in.strip("*_: ")
    if policy.occurs(words.negating_lead, lead):
        is_negative = in_own_words(saved, policy) == rule.text
        return rule.text if is_negative else f"{words.negation.capitalize()}: {rule.text}"
    is_lead_in = is_introduction(rule.lead_in) or lead == rule.section
    return f"{lead}: {rule.text}" if is_lead_in and policy.occurs(words.conditional_lead, lead) else rule.text


def in_setting(relation: Relation, paths: tuple[str, ...], old: SavedRule, policy: Compiled) -> Relation:
    """A duplicate must hold wherever the new rule would, and a contradiction needs an order and a common path."""
    if relation is Relation.SAME:
        return relation if covers(old.paths, paths) else Relation.DIFFERENT
    return relation if overlap(old.paths, paths) and is_order(old, policy) else Relation.DIFFERENT


def is_order(saved: SavedRule, policy: Compiled) -> bool:
    return policy.occurs(policy.model.comparison.order, saved.rule.text.replace("*", ""))


def related(text: str, paths: tuple[str, ...], rulebook: Rulebook) -> Iterator[tuple[Relation, SavedRule]]:
    """The duplicates and contradictions of a new rule."""
    policy = rulebook.site.policy
    is_near = worth_parsing(new := Parsed(text, policy))
    for saved in rulebook.statements:
        old = reading(saved, policy) if is_near(saved.rule.text) else None
        relation = relate(new, old) if old else Relation.DIFFERENT
        if relation is not Relation.DIFFERENT and in_setting(relation, paths, saved, policy) is relation:
            yield relation, saved
