"""Saves an edit that was begun on one version, while others may have saved theirs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db import transaction

from weighin.errors import InputError
from weighin.fieldwork.versions import load_study
from weighin.steps.base import Json
from weighin.studies import lifecycle
from weighin.studies.files import STUDY_FILE, StudyFiles, check_uploaded
from weighin.studies.merging import ConflictError, merged
from weighin.studies.models import Study
from weighin.studies.rewriting import data_of, rewritten, text_of


@dataclass(frozen=True)
class Edit:
    study: Study
    user: User | None
    base: str = ""
    """The digest of the version that the editor saw. Empty for the newest."""
    overrides: str = ""
    """The digest of a version whose conflicting changes the editor has been shown."""
    new_files: Mapping[str, bytes] = field(default_factory=dict)

    def base_files(self) -> StudyFiles:
        version = self.study.versions.filter(digest=self.base).first() or self.study.version
        assert version is not None
        return lifecycle.files_of(version)

    def tables(self) -> dict[str, bytes]:
        return {**self.base_files().files, **self.new_files}

    def change(self, change: Callable[[Json], object]) -> Study:
        """`change` edits the file's data in place."""
        text = text_of(self.base_files())
        change(data := data_of(text))
        return self._save(data, None)

    def replace_text(self, text: str) -> Study:
        # Checked first as it was typed, so that mistakes are reported at the editor's own lines.
        check_uploaded(STUDY_FILE, text.encode(), self.tables())
        return self._save(data_of(text), text)

    @transaction.atomic
    def _save(self, data: Json, typed: str | None) -> Study:
        if self.study.rehearsal_of_id:
            raise InputError("A rehearsal cannot be edited. Edit the study that it rehearses.")
        current = lifecycle.lock(self.study).version
        assert current is not None
        seen, files = self.base_files(), lifecycle.files_of(current)
        base, theirs = data_of(text_of(seen)), data_of(text_of(files))
        data = merged(base, data, theirs, prefer_mine=self.overrides == current.digest)
        for name, content in self.new_files.items():
            if (
                files.files.get(name) not in (seen.files.get(name), content)
                and self.overrides != current.digest
            ):
                raise ConflictError(
                    f"Someone else has replaced “{name}” meanwhile. Save again to put yours in its place."
                )
        text = rewritten(typed or text_of(files), data)
        tables = {**seen.files, **files.files, **self.new_files}
        return load_study(
            self.study.slug, check_uploaded(STUDY_FILE, text.encode(), tables), self.user
        )
