from django.contrib.auth.models import User
from django.db import models

from weighin.studies.models import Study


class StagedUpload(models.Model):
    """A file that has been previewed, and takes effect once it is confirmed."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    purpose = models.CharField(max_length=100)
    name = models.CharField(max_length=255)
    content = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)
