from django.contrib.auth import views as auth
from django.contrib.messages.views import SuccessMessageMixin
from django.urls import path, re_path

from weighin.dashboard import results, studies, uploads


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "dashboard/password.html"
    success_url = "/"
    success_message = "Your password is changed."


urlpatterns = [
    path("", studies.study_list, name="studies"),
    path("login/", auth.LoginView.as_view(template_name="dashboard/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("password/", ChangePassword.as_view(), name="password"),
    path("add/", studies.add_study, name="add-study"),
    path("add/example/", studies.add_example, name="add-example"),
    path("studies/<slug:slug>/", studies.study_page, name="study"),
    re_path(
        r"^studies/(?P<slug>[-\w]+)/(?P<action>open|close|rehearse)/$", studies.act, name="act"
    ),
    path("studies/<slug:slug>/export/", studies.export, name="export"),
    path("studies/<slug:slug>/versions/<slug:digest>/", studies.version_files, name="version"),
    path("studies/<slug:slug>/results/", results.study_results, name="results"),
    path("analyses/", uploads.analyze_files, name="analyze-files"),
    path("stimuli/", uploads.build_stimuli, name="build-stimuli"),
    path("studies/<slug:slug>/tables/<slug:role>/", studies.swap, name="swap"),
    path("analyses/<int:job_id>/", results.analysis_page, name="analysis"),
    path("analyses/<int:job_id>/all.zip", results.analysis_archive, name="analysis-archive"),
    re_path(
        r"^analyses/(?P<job_id>[0-9]+)/(?P<name>[\w.-]+)$",
        results.analysis_file,
        name="analysis-file",
    ),
]
