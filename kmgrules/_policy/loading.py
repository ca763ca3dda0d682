"""Load a policy: merge the layers, structure them, and report every mistake together."""

from collections.abc import Iterator, Sequence

import tomli_w

from kmgrules._errors import InputError, LimitError, PolicyError, PolicyLimitError
from kmgrules._matching.compiler import BUILT_IN
from kmgrules._policy.layers import Merger
from kmgrules._policy.policy import Policy
from kmgrules._policy.problems import Key, Problem, dotted, unknown
from kmgrules._policy.references import lists_behind, oversized
from kmgrules._policy.schema import FORMAT_VERSION, Model
from kmgrules._policy.structure import Mistake, structure


def _merge(files: Sequence[str], project_file: str | None) -> Merger:
    merger = Merger()
    for file in files:
        merger.add(file, trusted=True)
    if project_file:
        merger.add(project_file, trusted=False)
    return merger


def load(files: Sequence[str], project_file: str | None = None) -> Policy:
    return _validate(_merge(files, project_file))


def export(files: Sequence[str], project_file: str | None = None) -> str:
    """The merged policy as one layer. `snapshot` lets it restate the entries that the built-in policy defines."""
    merger = _merge(files, project_file)
    _validate(merger)
    return tomli_w.dumps({"format": FORMAT_VERSION, "snapshot": True, **merger.data})


def _validate(merger: Merger) -> Policy:
    model, mistakes = structure(merger.data)
    if model:
        mistakes += [*oversized(model), *_inconsistencies(model, merger)]
    problems = merger.problems + [Problem(merger.origin(key), key, error) for key, error in mistakes]
    if problems or not model:
        is_limit = any(isinstance(p.error, LimitError) or "nested more than" in str(p.error) for p in problems)
        raise (PolicyLimitError if is_limit else PolicyError)(*map(str, problems))
    return Policy(model, _files_by_entry(merger.origins))


def _files_by_entry(origins: dict[Key, str]) -> dict[str, str]:
    files: dict[str, dict[str, None]] = {}
    for key, file in origins.items():
        files.setdefault(dotted(key[:2]), {})[file] = None
    return {entry: ", ".join(names) for entry, names in files.items()}


def _inconsistencies(model: Model, merger: Merger) -> Iterator[Mistake]:
    for name in model.words.keys() & {*BUILT_IN, *model.marks}:
        yield ("words", name), InputError(f"<{name}> is built in, so a word list cannot have that name")
    for name in lists_behind(model, model.reply) & merger.untrusted_words.keys():
        merger.origins["words", name] = merger.untrusted_words[name]
        yield ("words", name), InputError("replies use this list, so a project's own layer may not change it")
    for section, rules in (("guard", model.guard), ("evidence", model.evidence)):
        for name, rule in rules.items():
            if not rule.match.trees and not rule.when:
                yield (section, name), InputError('needs "match" or "when"')
    for name, mask in model.mask.items():
        if not all((*mask.fences, *mask.between, *mask.between.values(), *mask.tags, *mask.lines, *mask.rest)):
            yield ("mask", name), InputError("an empty string would mask everything")
    openers = {("mask", name): (*mask.lines, *mask.continues, *mask.rest) for name, mask in model.mask.items()}
    for key, lines in (openers | {("shape", name): shape.lines for name, shape in model.shape.items()}).items():
        if any(line.count("…") > 2 for line in lines):
            yield key, LimitError("a line may have at most two …, or matching could take very long")
    for language, catalogue in model.messages.items():
        for name in catalogue.keys() - model.messages["en"].keys():
            yield ("messages", language, name), unknown("message", name, model.messages["en"])
    for name, message in model.miscased.items():
        if message not in model.messages["en"]:
            yield ("miscased", name), unknown("message", message, model.messages["en"])
