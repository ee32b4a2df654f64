"""Editing a study through forms that are derived from its schema."""
