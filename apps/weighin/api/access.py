"""Every route about a study passes through here, and says which role it needs."""

from collections.abc import Mapping
from typing import Any, ClassVar, cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from weighin.errors import InputError, suggest
from weighin.studies.models import Role, Study
from weighin.studies.team import require


class AccountView(GenericAPIView[Any]):
    """For anybody with an account."""

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def checked(self, kind: type[Serializer[Any]], data: Any) -> dict[str, Any]:
        """A misspelt option is refused, since ignoring it would give other data than was meant."""
        serializer = kind(data=data)
        known = [*serializer.fields, *("cursor", "page_size") * (self.request.method == "GET")]
        for name in data if isinstance(data, Mapping) else ():
            if name not in known:
                raise InputError(f"“{name[:80]}” is not an option here. {suggest(name, known)}")
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def paged(self, kind: type[Serializer[Any]], rows: QuerySet[Any]) -> Response:
        page = kind(self.paginate_queryset(rows), many=True, context={"view": self})
        return self.get_paginated_response(page.data)


class StudyView(AccountView):
    roles: ClassVar[Mapping[str, Role]]
    """The least role for each method."""
    for_rehearsals: ClassVar[tuple[str, ...]] = ()
    """The methods that also apply to a rehearsal."""
    study: Study
    role: Role

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        method = "GET" if request.method == "HEAD" else str(request.method)
        study = Study.objects.select_related("version").filter(slug=kwargs["slug"]).first()
        self.role = require(self.user, study, self.roles.get(method, Role.VIEWER))
        assert study is not None
        if method not in self.roles:
            self.http_method_not_allowed(request)
        if study.rehearsal_of and method not in self.for_rehearsals:
            raise InputError(f"“{study.slug}” is a rehearsal. Ask this of “{study.rehearsal_of}”.")
        self.study = study
