"""Weigh-in: studies of how people judge machine-learning models."""
