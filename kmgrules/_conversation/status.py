"""What has become of an offer."""

from enum import StrEnum


class Status(StrEnum):
    OPEN = "open"
    SAVED = "saved"
    DECLINED = "declined"
    MAYBE = "maybe"  # a doubt that no agent was there to word
