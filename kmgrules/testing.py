"""Hypothesis strategies and a policy check, for your own test suite. Needs the `testing` extra."""

from pathlib import Path

from attrs import frozen

from kmgrules._api import compiled, evaluate
from kmgrules._errors import InputError
from kmgrules._policy.policy import Compiled, Policy, enabled
from kmgrules._policy.problems import unknown
from kmgrules._policy.schema.detection import Example, Trigger
from kmgrules._tuning import examples

try:
    from hypothesis import strategies as st

    from kmgrules._tuning.sampling import texts_for
except ModuleNotFoundError as error:
    raise ImportError("kmgrules.testing needs hypothesis: install kmgrules with its `testing` extra") from error

__all__ = ["ProjectLayout", "check_examples", "messages_matching", "messages_missing", "project_layouts"]


def check_examples(policy: Policy | None = None) -> None:
    """Fail, listing every problem, unless `kmgrules policy check` would pass."""
    if failures := examples.check(compiled(policy)):
        raise AssertionError("\n".join(failures))


def messages_matching(trigger: str, *, policy: Policy | None = None) -> st.SearchStrategy[str]:
    """Messages in which the trigger's pattern matches. Guards and evidence may still keep them silent."""
    rules = compiled(policy)
    return _samples(trigger, policy).filter(lambda text: _matches(trigger, text, rules))


def messages_missing(trigger: str, *, policy: Policy | None = None) -> st.SearchStrategy[str]:
    """Near misses: messages made for the trigger, with words dropped until its pattern no longer matches."""
    rules = compiled(policy)

    def spoil(text: str, at: int) -> str:
        words = text.split()
        while words and _matches(trigger, " ".join(words), rules):
            del words[at % len(words)]
        return " ".join(words)

    return st.builds(spoil, _samples(trigger, policy), st.integers(0, 20))


@frozen
class ProjectLayout:
    """The files and folders by which platforms are detected."""

    files: frozenset[str]
    folders: frozenset[str]

    def create(self, root: Path) -> Path:
        """Lay the project out under `root`, as a repository, and return `root`."""
        for folder in (".git", *self.folders):
            (root / folder).mkdir(parents=True, exist_ok=True)
        for file in self.files:
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).touch()
        return root


def project_layouts(*, policy: Policy | None = None) -> st.SearchStrategy[ProjectLayout]:
    """Any mix of the paths that the platform table looks for."""
    model = compiled(policy).model
    probes = {fact for row in enabled(model.platform).values() for fact in row.when.facts}
    probes.add(f"file:{model.layout.agents_file}")

    def some(kind: str) -> st.SearchStrategy[frozenset[str]]:
        paths = sorted(probe.partition(":")[2] for probe in probes if probe.startswith(f"{kind}:"))
        return st.frozensets(st.sampled_from(paths)) if paths else st.just(frozenset())

    return st.builds(ProjectLayout, some("file"), some("dir"))


def _samples(trigger: str, policy: Policy | None) -> st.SearchStrategy[str]:
    rules = compiled(policy)
    triggers: dict[str, Trigger] = enabled(rules.model.trigger)
    if trigger not in triggers:
        raise InputError(unknown("enabled trigger", str(trigger), triggers).in_one_line())
    rule = triggers[trigger]
    # Otherwise the caller's first example pays for reading the policy, and misses hypothesis's deadline.
    for example in rule.fires or [Example(text="")]:
        evaluate(example.text, policy=policy)
    parts = [texts_for(pattern.step) for pattern in (rule.points_at, rule.match) if pattern]
    return st.tuples(*parts).map("\n".join)


def _matches(trigger: str, text: str, rules: Compiled) -> bool:
    return any(hit.name == trigger for hit in examples.hits_in(Example(text=text), rules))
