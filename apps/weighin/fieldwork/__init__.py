"""The participant's side: arrival, assignment, pages, answers and flags."""
