"""The disk: probes, rule files, safe writes and the journal."""
