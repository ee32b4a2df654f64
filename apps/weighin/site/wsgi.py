import sys

from django.core.wsgi import get_wsgi_application
from django.urls import resolve

from weighin.site.entry import prepare_environment
from weighin.site.supervisor import leave_when_orphaned

prepare_environment()
leave_when_orphaned()
# A request that holds a database lock must not wait long behind one that is rendering a report.
sys.setswitchinterval(0.001)
application = get_wsgi_application()
# Import every view now, so that the first participant does not wait for it.
resolve("/")
