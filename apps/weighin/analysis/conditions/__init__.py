"""Comparing conditions on reliance and scales: the input files, the output files and the report."""
