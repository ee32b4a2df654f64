"""Study files, their versions and their lifecycle."""
