from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView

from weighin.api import (
    analyses,
    exports,
    jobs,
    lifecycle,
    participants,
    payments,
    plans,
    ranking,
    reference,
    studies,
    versions,
)

_platform = [
    path("people/", payments.People.as_view(), name="api-payees"),
    path("strangers/", payments.Strangers.as_view(), name="api-strangers"),
    path("lists/<slug:listing>/", payments.Listing.as_view(), name="api-pay-list"),
    path("table/", payments.Table.as_view(), name="api-platform-table"),
]
_study: list[URLPattern | URLResolver] = [
    path("", studies.OneStudy.as_view(), name="api-study"),
    path("log/", studies.Log.as_view(), name="api-log"),
    path("platform-ids/", studies.PlatformIds.as_view(), name="api-platform-ids"),
    path("versions/", versions.Versions.as_view(), name="api-versions"),
    path("versions/<slug:digest>/", versions.OneVersion.as_view(), name="api-version"),
    path(
        "versions/<slug:digest>/files.zip",
        versions.VersionArchive.as_view(),
        name="api-version-files",
    ),
    path("rehearse/", lifecycle.Rehearse.as_view(), name="api-rehearse"),
    path("plans/", plans.Plans.as_view(), name="api-plans"),
    path("open/", lifecycle.Open.as_view(), name="api-open"),
    path("pause/", lifecycle.Pause.as_view(), name="api-pause"),
    path("close/", lifecycle.Close.as_view(), name="api-close"),
    path("closing/", lifecycle.Closing.as_view(), name="api-closing"),
    path("participants/", participants.Participants.as_view(), name="api-participants"),
    path(
        "participants/<int:number>/", participants.OneParticipant.as_view(), name="api-participant"
    ),
    path(
        "participants/<int:number>/overrule/", participants.Overrule.as_view(), name="api-overrule"
    ),
    path("analyses/", analyses.Analyses.as_view(), name="api-analyses"),
    path("ranking/", ranking.Ranking.as_view(), name="api-ranking"),
    path("export/", exports.Export.as_view(), name="api-export"),
    path("payments/", payments.Payments.as_view(), name="api-payments"),
    path("payments/<slug:key>/", include(_platform)),
]
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="api-docs"), name="api"),
    path("docs/", reference.page, name="api-docs"),
    path("schema/", reference.schema, name="api-schema"),
    path("studies/", studies.Studies.as_view(), name="api-studies"),
    path("studies/<slug:slug>/", include(_study)),
    path("jobs/", jobs.Jobs.as_view(), name="api-jobs"),
    path("jobs/<int:job_id>/", jobs.OneJob.as_view(), name="api-job"),
    path("jobs/<int:job_id>/files/<str:name>", jobs.JobFile.as_view(), name="api-job-file"),
    path("jobs/<int:job_id>/files.zip", jobs.JobArchive.as_view(), name="api-job-files"),
]
