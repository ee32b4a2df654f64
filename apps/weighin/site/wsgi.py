from django.core.wsgi import get_wsgi_application
from django.urls import resolve

from weighin.site.entry import prepare_environment

prepare_environment()
application = get_wsgi_application()
# Import every view now, so that the first participant does not wait for it.
resolve("/")
