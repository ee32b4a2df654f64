from django.contrib.auth.models import User
from django.db import models

from weighin.studies.models import Study, Version


class StagedUpload(models.Model):
    """A file that has been previewed, and takes effect once it is confirmed."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="staged_uploads")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    purpose = models.CharField(max_length=100)
    name = models.CharField(max_length=255)
    content = models.BinaryField()
    # For a whole form: its fields, and the name and size of each file in `content`.
    form = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)


class Draft(models.Model):
    """One researcher's changes that could not become a version yet."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    base = models.ForeignKey(Version, models.CASCADE, related_name="+")
    text = models.TextField()
    # Newly attached images and tables, in Base64 by name.
    files = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_draft_each")]
