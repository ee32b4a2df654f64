"""Settings, URLs, commands and processes."""
