"""Which of some real models the people in a study would choose."""
