"""Compares a measure between conditions. Start at `analysis.compare`."""
