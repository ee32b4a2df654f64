"""Analyses of studies and files, and their reports."""
