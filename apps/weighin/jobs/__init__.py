"""Background work. A job is a database row; Celery carries its id."""
