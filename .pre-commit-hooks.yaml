- id: kmgrules-doctor
  name: kmgrules doctor
  description: Find duplicate, contradictory and stale rules in the agents' instruction files.
  entry: kmgrules doctor --strict
  language: python
  pass_filenames: false
  always_run: true
