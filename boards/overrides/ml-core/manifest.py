"""Overrides OpenMV's `ml-core` package, to freeze only its `ml.apps` module."""

metadata(version="0.0.1")
module("ml/apps.py", base_path="$(OMV_LIB_DIR)/ml/ml-core")
