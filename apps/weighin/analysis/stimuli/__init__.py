"""Building stimuli: the corpus, the files written, and their report."""
