"""The shape of a policy file: one class for each kind of table. `docs/policy.md` says what the keys mean."""

from collections.abc import Mapping
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, NewType

from attrs import frozen

from kmgrules._vocabulary import Kind, Scope
from kmgrules.grammars import nodes

if TYPE_CHECKING:
    from attrs import frozen as _table
else:
    # Only the methods that are used: generating the rest would slow every hook process.
    _table = partial(frozen, eq=False, repr=False, slots=False, match_args=False)

FORMAT_VERSION = 1

# Strings that must name something else in the policy, and paths that must stay inside their folder.
TriggerName = NewType("TriggerName", str)
FactName = NewType("FactName", str)
ProjectPath = NewType("ProjectPath", str)
Json = NewType("Json", str)  # an object
Texts = tuple[str, ...]


class Reach(StrEnum):
    OVERLAP = "overlap"
    CLAUSE = "clause"
    SENTENCE = "sentence"
    MESSAGE = "message"


class Confidence(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"


class Level(StrEnum):
    PROJECT = "project"
    USER = "user"


class Family(StrEnum):
    """What a target holds, whatever its level."""

    RULE = "rule"
    ME = "me"
    PLATFORM = "platform"
    AGENTS = "agents"
    MEMORY = "memory"  # only in a reply: whichever of the next three fits
    FEEDBACK = "feedback"
    PROJECT = "project"
    REFERENCE = "reference"
    LESSON = "lesson"
    ADR = "adr"


class Question(StrEnum):
    COMPLETE = "complete"
    SCOPE = "scope"
    PLATFORM = "platform"
    PLATFORM_FILE = "platform-file"
    SOFT_PLATFORM = "soft-platform"
    SUBFILE = "subfile"
    REFERENT = "referent"
    TYPE = "type"
    CONFLICT = "conflict"
    WHEN = "when"


class Action(StrEnum):
    ACCEPT = "accept"
    DECLINE = "decline"
    KEEP_BOTH = "keep-both"
    REPLACE = "replace"
    ALWAYS = "always"
    OTHER = "other"
    IGNORE = "ignore"


class Role(StrEnum):
    """What a marker does in a rule that is being compared."""

    BREAK = "break"
    NEGATION = "negation"
    ASK_FIRST = "ask-first"
    UNLESS_ASKED = "unless-asked"
    ONLY = "only"
    MAY = "may"
    AT_MOST = "at-most"
    AT_LEAST = "at-least"
    PLACE = "place"
    WHEN = "when"
    BEFORE = "before"
    AFTER = "after"
    EXCEPT = "except"
    REJECTED = "rejected"
    ASIDE = "aside"
    AND = "and"
    PAUSE = "pause"
    FILLER = "filler"


@frozen(eq=False, slots=False)
class Pattern:
    """One pattern, or a list of them of which any may match."""

    trees: tuple[nodes.Node, ...] = ()


@frozen
class Condition:
    tree: nodes.Test


@frozen
class Example:
    text: str
    previous: str = ""
    facts: tuple[FactName, ...] = ()


Examples = tuple[Example, ...]
NEVER = Pattern()
_EMPTY = Json("{}")


@_table(kw_only=True)
class Rule:
    why: str = ""
    enabled: bool = True


@_table(kw_only=True)
class Trigger(Rule):
    match: Pattern
    kind: Kind = Kind.RULE
    confidence: Confidence = Confidence.HIGH
    when: Condition | None = None
    weight: int | None = None
    points_at: Pattern = NEVER
    introduces: bool = False
    unasked: bool = False
    fires: Examples = ()
    quiet: Examples = ()


@_table(kw_only=True)
class Modifier(Rule):
    """What guards and evidence share: they act on the trigger hits within their reach."""

    match: Pattern = NEVER
    unless: Pattern = NEVER
    when: Condition | None = None
    scope: Reach = Reach.CLAUSE
    applies_to: tuple[TriggerName, ...] = ()
    spares: tuple[TriggerName, ...] = ()


@_table(kw_only=True)
class Guard(Modifier):
    yield_to: str = ""
    blocks: Examples = ()
    allows: Examples = ()


@_table(kw_only=True)
class Evidence(Modifier):
    weight: int
    counts: Examples = ()
    ignores: Examples = ()


@_table(kw_only=True)
class Signal(Rule):
    match: Pattern
    unless: Pattern = NEVER
    fires: Texts = ()
    quiet: Texts = ()


@_table(kw_only=True)
class Mask(Rule):
    fences: Texts = ()
    between: Mapping[str, str] = {}
    tags: Texts = ()
    lines: Texts = ()
    continues: Texts = ()
    rest: Texts = ()
    referable: bool = False
    hides: Texts = ()


@_table(kw_only=True)
class Shape(Rule):
    lines: Texts = ()
    at_least: int = 0
    characters: int = 0


@_table(kw_only=True)
class Rewrite(Rule):
    match: Pattern
    say: str
    order: int = 50
    examples: Mapping[str, str] = {}


@_table(kw_only=True)
class Route(Rule):
    priority: int
    target: Scope
    when: Condition | None = None
    ask: Question | None = None
    examples: Texts = ()


@_table(kw_only=True)
class Target:
    file: str = ""
    family: Family
    level: Level
    name: str
    label: str
    section: str = ""
    entry: str
    why: str = ""
    parts: Mapping[str, Pattern] = {}
    index: str = ""
    ignored: bool = False
    command: str = ""


@_table(kw_only=True)
class Instead:
    when: Condition
    target: ProjectPath


@_table(kw_only=True)
class Platform(Rule):
    name: str
    priority: int
    when: Condition
    target: ProjectPath
    instead: tuple[Instead, ...] = ()
    signal: FactName | None = None
    called: Pattern = NEVER


@_table(kw_only=True)
class Subfile(Rule):
    stem_contains: str
    keywords: Pattern


@_table(kw_only=True)
class Reply(Rule):
    match: Pattern
    action: Action | None = None
    family: Family | None = None
    level: Level | None = None
    asks: Question | None = None
    option: int | None = None
    bare: bool = False
    examples: Texts = ()


@_table(kw_only=True)
class Language:
    sentence_ends: str
    question_marks: str
    abbreviations: Texts
    often_mistyped: Texts
    clause_breaks: Pattern
    starts_after: Pattern
    filler: Pattern
    suffixes: Texts
    small_words: Texts


@_table(kw_only=True)
class Detection:
    threshold: int
    caution: int
    most_suggestions: int


@_table(kw_only=True)
class Wording:
    minimum_words: int
    lead_in: Pattern
    ends: Pattern
    continues: Pattern
    wraps: Pattern
    dangling: Pattern
    vague: Pattern
    no_referent: Pattern
    phase: Pattern
    restricts: Pattern
    pointing_words: Texts
    lower_case: Pattern
    upper_case: Pattern
    full_stop: str


@_table(kw_only=True)
class Layout:
    ui: str
    agents_file: ProjectPath
    subfiles: str
    shortcuts: Texts
    capture_shortcuts: Texts
    triggers_file: Mapping[Level, str]
    platform_specific: Condition
    soft_platform: Condition


@_table(kw_only=True)
class Comparison:
    rivals: Texts
    repeatable: str
    not_narrowing: Texts
    negative_prefix: str


@_table(kw_only=True)
class NewFile:
    names: Texts
    text: str
    when: Condition | None = None


@_table(kw_only=True)
class Files:
    in_force: Texts
    supplied: Texts
    project_memory: Texts
    instruction_names: Texts
    first_match: Texts
    first_match_when: Condition
    default_section: str
    general_section: Pattern
    other_section: Pattern
    generated: Pattern
    ours: Pattern
    block_starts: Pattern
    block_ends: Pattern
    open_block: Pattern
    not_a_rule: Pattern
    rule_label: Pattern
    paragraph_rule: Pattern
    trigger_entry: str
    index_entry: str


@_table(kw_only=True)
class Secrets:
    prefixes: Texts
    names: Texts
    joiners: Texts


@_table(kw_only=True)
class Patches:
    folders: tuple[ProjectPath, ...]
    overlap: int
    prevention: Pattern
    solution: Pattern
    root_cause: Pattern
    tags: Pattern
    other: Pattern
    instruction: Pattern
    description: Pattern
    stated_rule: Pattern
    not_a_point: Pattern
    generic: Pattern
    generic_within: int
    qualifier: Pattern
    independent: Pattern
    workflow: Pattern
    skill_folders: tuple[ProjectPath, ...]
    skill_prefixes: Texts
    default_skills: Texts
    scripts: Mapping[str, str]


@_table(kw_only=True)
class Hooks:
    prompt: Texts
    event: Texts
    conversation: Texts
    delivery: Texts
    prompt_events: Texts
    start_events: Texts
    not_typed: Texts
    hiding_entrypoints: Texts
    agent_asks: Pattern
    for_us: Pattern


@_table(kw_only=True)
class HookFormat:
    when: Texts
    output: tuple[Json, ...]
    idle: Json = _EMPTY
    cap: int = 10_000
    loads_memory: bool = False


@_table(kw_only=True)
class Loaded:
    file: ProjectPath
    hidden_by: Texts = ()
    only_if_set: bool = False
    is_ignored: bool = False
    front_matter: Texts = ()
    most_bytes: int = 0
    fix: str = ""


@_table(kw_only=True)
class Host:
    name: str
    aliases: Texts = ()
    present: Condition
    settings: Mapping[Level, str]
    also_settings: Texts = ()
    moved_by: str = ""
    moves_home: bool = False
    events: Texts = ()
    servers: str = ""
    base: Json = _EMPTY
    entry: Json
    after_install: str = ""
    has_imports: bool = False
    loads: tuple[Loaded, ...] = ()
    loads_first_match: bool = False
    transcripts: Texts = ()


@_table(kw_only=True)
class Typed:
    never: Texts
    cut_tags: Texts
    inside_tags: Texts
    after: Texts
    before: Texts
    rejected: str
    rejection: str


@_table(kw_only=True)
class Model:
    language: Language
    spelling: Mapping[str, str]
    irregular: Mapping[str, str]
    inflection: Mapping[str, Texts]
    marks: Mapping[str, Texts]
    words: Mapping[str, Pattern]
    facts: Mapping[str, bool]
    detection: Detection
    mask: Mapping[str, Mask]
    shape: Mapping[str, Shape]
    trigger: Mapping[str, Trigger]
    guard: Mapping[str, Guard]
    evidence: Mapping[str, Evidence]
    wording: Wording
    preview: Mapping[str, Rewrite]
    signal: Mapping[str, Signal]
    route: Mapping[str, Route]
    capture_route: Mapping[str, Route]
    target: Mapping[Scope, Target]
    subfile: Mapping[str, Subfile]
    platform: Mapping[str, Platform]
    miscased: Mapping[str, str]
    layout: Layout
    reply: Mapping[str, Reply]
    marker: Mapping[Role, Pattern]
    synonyms: Mapping[str, Pattern]
    implies: Mapping[str, str]
    comparison: Comparison
    files: Files
    new_file: Mapping[str, NewFile]
    secrets: Secrets
    patches: Patches
    skill: Mapping[str, Pattern]
    category: Mapping[str, Pattern]
    hooks: Hooks
    hook_format: Mapping[str, HookFormat]
    host: Mapping[str, Host]
    typed: Typed
    messages: Mapping[str, Mapping[str, str]]
