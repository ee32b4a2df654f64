"""Utilities, segments and lift from pairwise choices. Start at `analysis.analyze_choices`."""
