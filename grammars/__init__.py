"""The two small languages that policy is written in. Private: the languages are promised, these modules are not."""
