"""The public enumerations."""

from enum import StrEnum


class Kind(StrEnum):
    RULE = "rule"
    CAPTURE = "capture"
    LESSON = "lesson"
    ADR = "adr"
    DOC_UPDATE = "doc-update"


class Scope(StrEnum):
    """Where a suggestion is filed. The first six hold rules; the rest hold other captures."""

    PROJECT_RULE = "project-rule"
    PROJECT_ME = "project-me"
    PERSONAL_RULE = "personal-rule"
    PERSONAL_ME = "personal-me"
    PLATFORM_SPECIFIC = "platform-specific"
    AGENTS = "agents"
    PROJECT_FEEDBACK = "project-feedback"
    PERSONAL_FEEDBACK = "personal-feedback"
    PROJECT_MEMORY = "project-memory"
    PERSONAL_MEMORY = "personal-memory"
    PROJECT_REFERENCE = "project-reference"
    PERSONAL_REFERENCE = "personal-reference"
    LESSON = "lesson"
    ADR = "adr"


class Relation(StrEnum):
    SAME = "same"
    OPPOSITE = "opposite"
    DIFFERENT = "different"
