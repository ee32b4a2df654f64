"""Plans as background jobs."""

from weighin.jobs.runner import Handler

HANDLERS: dict[str, Handler] = {}
