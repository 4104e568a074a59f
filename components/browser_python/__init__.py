"""Python in the learner's browser: the files that it needs, and the relay of its model calls."""
