"""The analysis of pairwise choices: its input files, its output files and its report."""
