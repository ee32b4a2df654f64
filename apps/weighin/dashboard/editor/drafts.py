"""A researcher's changes, kept aside for as long as they leave the study invalid.

Renaming an option breaks the group that names it, and only then can that group be corrected.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import transaction
from django.db.models import Exists, OuterRef

from weighin.dashboard.models import Draft
from weighin.errors import InputError
from weighin.fieldwork.editing import Edit
from weighin.steps.base import Json
from weighin.studies import lifecycle
from weighin.studies.files import Mistake, MistakesError
from weighin.studies.merging import ConflictError
from weighin.studies.models import Study
from weighin.studies.rewriting import data_of, rewritten, text_of
from weighin.studies.team import studies_of

REMEMBERED_SECONDS = 24 * 3600


def _listed(error: InputError) -> list[Mistake]:
    if isinstance(error, MistakesError):
        return error.mistakes
    return [Mistake(0, line) for line in str(error).splitlines()]


class Workbench:
    """The study file as one researcher has it: their draft, or else the newest version."""

    def __init__(self, study: Study, user: User) -> None:
        assert study.version is not None
        self.study, self.user = study, user
        self.kept = Draft.objects.filter(study=study, user=user).select_related("base").first()
        self.draft = self.kept or Draft(
            study=study,
            user=user,
            base=study.version,
            text=text_of(lifecycle.files_of(study.version)),
        )

    @cached_property
    def data(self) -> Json:
        return data_of(self.draft.text)

    def edit(self, overrides: str = "") -> Edit:
        files = {name: b64decode(content) for name, content in self.draft.files.items()}
        return Edit(self.study, self.user, self.draft.base.digest, overrides, files)

    def attach(self, files: Mapping[str, bytes]) -> None:
        self.draft.files |= {name: b64encode(content).decode() for name, content in files.items()}

    def mistakes(self) -> list[Mistake]:
        """Whatever keeps the draft from being saved, apart from a colleague's changes."""
        if not self.kept:
            return []
        return cache.get_or_set(self._circumstances(), self._try_saving, REMEMBERED_SECONDS) or []

    def _circumstances(self) -> str:
        """A key for all that decides whether the draft can be saved."""
        study, draft = self.study, self.draft
        people = study.participants.filter(version=OuterRef("pk"), is_test=False)
        facts = (
            (study.slug, study.digest, study.state, draft.base.digest, draft.text, draft.files),
            sorted(study.versions.filter(Exists(people)).values_list("digest", flat=True)),
            sorted(studies_of(self.user).values_list("slug", flat=True)),
        )
        return f"draft-{sha256(repr(facts).encode()).hexdigest()}"

    def _try_saving(self) -> list[Mistake]:
        try:
            with transaction.atomic():
                self.edit(self.study.digest).replace_text(self.draft.text)
                transaction.set_rollback(True)
        except InputError as error:
            return _listed(error)
        return []

    def save(self, overrides: str = "") -> Study:
        """Make `data` the new version. Raises `InputError` after keeping it as the draft."""
        self.draft.text = rewritten(self.draft.text, self.data)
        try:
            study = self.edit(overrides).replace_text(self.draft.text)
        except InputError as error:
            if not isinstance(error, ConflictError):
                cache.set(self._circumstances(), _listed(error), REMEMBERED_SECONDS)
            fields = {name: getattr(self.draft, name) for name in ("base", "text", "files")}
            self.kept, _ = Draft.objects.update_or_create(
                study=self.study, user=self.user, defaults=fields
            )
            raise
        self.discard()
        return study

    def discard(self) -> None:
        Draft.objects.filter(study=self.study, user=self.user).delete()
