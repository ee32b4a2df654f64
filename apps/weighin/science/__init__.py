"""Statistics and task design. Nothing here imports Django, so all of it works in a notebook."""
