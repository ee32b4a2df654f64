"""Tidy tables and their codebook."""
