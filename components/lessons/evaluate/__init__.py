"""The Evaluate lesson: compares models and prompts on the shop agent or the learner's own."""
