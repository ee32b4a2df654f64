"""How many people a study needs, and what they would cost."""
