"""Executing commands in the Python runtime of a learner's browser, as part of a run."""
