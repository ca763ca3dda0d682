"""Decisions. Nothing here writes, and the disk is seen only through the `Workspace` that is passed in."""
