import gc
import sys

from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, reset_queries
from django.template.loader import get_template
from django.urls import resolve

from weighin.site.entry import prepare_environment
from weighin.site.supervisor import leave_when_orphaned
from weighin.steps.wording import shipped
from weighin.studies.definition import Definition

prepare_environment()
leave_when_orphaned()
# A request that holds a database lock must not wait long behind one that is rendering a report.
sys.setswitchinterval(0.001)
application = get_wsgi_application()
# Queries are never logged, and a broken connection is closed when the request that broke it ends.
for needless in (reset_queries, close_old_connections):
    request_started.disconnect(needless)
# Load the views, schema and templates now, so that the first participant does not wait for it.
resolve("/")
Definition.model_rebuild()
for name in ("page", "fieldwork/frame", "steps/page", "steps/consent"):
    get_template(f"{name}.html")
shipped("en")
# What is loaded by now lives for good. Searching it for garbage would stall every request.
gc.freeze()
