"""Classifiers, explanations and balanced subsets from a corpus. Start at `build.build_stimuli`."""
