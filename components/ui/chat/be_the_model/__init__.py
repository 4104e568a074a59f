"""The view of a model call that waits for the learner's reply. Start with `form.py`."""
