"""The Project: the learner extends one agent.py until it passes the cases of every stage."""
