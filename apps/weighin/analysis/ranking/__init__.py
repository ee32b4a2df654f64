"""Choosing a model: reading real cases, and reporting how a study ranks the candidates."""
