"""Overrides OpenMV's `ml-ultralytics` package, to freeze none of its modules."""

metadata(version="0.0.1")
