from django.contrib.auth import views as auth
from django.urls import URLPattern, URLResolver, include, path, re_path

from weighin.dashboard import (
    account,
    design,
    export,
    history,
    monitor,
    pay,
    person,
    preview,
    recruit,
    rehearse,
    results,
    studies,
    team,
    uploads,
)
from weighin.dashboard.editor import views as editor

_design = [
    path("", design.design, name="design"),
    path("parts/<slug:part>/", editor.edit_section, name="edit-part"),
    path("steps/", editor.add_step, name="add-step"),
    path("steps/<slug:step>/", editor.edit_step, name="edit-step"),
    path("source/", design.source, name="source"),
    path("tables/<slug:role>/", design.swap, name="swap"),
    path("preview/", preview.preview, name="preview"),
    path("preview/page/", preview.preview_frame, name="preview-frame"),
    path("print/", preview.questionnaire, name="print"),
    path("versions/", history.versions, name="versions"),
    path("versions/<slug:digest>/", history.version, name="version"),
    path("versions/<slug:digest>/files/", history.version_files, name="version-files"),
]
_recruit = [
    path("", recruit.recruit, name="recruit"),
    path("platforms/", recruit.add_platform, name="add-platform"),
    path("platforms/<slug:key>/", recruit.platform, name="platform"),
    path("screening/", recruit.screening, name="screening"),
    path("closing/", recruit.closing, name="closing"),
]
_person = [
    path("", person.person_page, name="person"),
    path("pages/<int:position>/", person.answered_page, name="answered-page"),
    path("overrule/", person.overrule, name="overrule"),
    path("pay/", person.decide_pay, name="decide-pay"),
    path("bonus/", person.grant_bonus, name="person-bonus"),
    path("erase/", person.erase_person, name="erase"),
]
_pay = [
    path("", pay.pay, name="pay-source"),
    path("import/", pay.upload, name="import-submissions"),
    path("connect/", pay.connect, name="connect"),
    path("fetch/", pay.fetch, name="fetch-submissions"),
    path("bonuses/", pay.grant_bonus, name="grant-bonus"),
    path("bonuses/settle/", pay.settle_bonuses, name="settle-bonuses"),
    re_path(r"^lists/(?P<name>approve|bonuses|reconciliation)/$", pay.download, name="pay-list"),
    re_path(r"^confirm/(?P<what>approve|bonuses)/$", pay.confirm, name="pay-confirm"),
]
_study: list[URLPattern | URLResolver] = [
    path("", studies.study_home, name="study"),
    path("design/", include(_design)),
    path("rehearse/", rehearse.rehearse, name="rehearse"),
    path("recruit/", include(_recruit)),
    re_path(r"^(?P<action>open|pause|close)/$", recruit.change_state, name="change-state"),
    path("monitor/", monitor.monitor, name="monitor"),
    path("people/", monitor.people, name="people"),
    path("people/<int:number>/", include(_person)),
    path("results/", include(results.study_patterns)),
    path("export/", include(export.study_patterns)),
    path("pay/", pay.pay, name="pay"),
    path("pay/<slug:key>/", include(_pay)),
    path("imported-columns/", pay.choose_columns, name="imported-columns"),
    path("team/", team.team_page, name="team"),
    path("team/change/", team.change_team, name="change-team"),
    re_path(r"^remove/(?P<what>ids|study)/$", team.destroy, name="destroy"),
]
urlpatterns = [
    path("", studies.study_list, name="studies"),
    path("login/", auth.LoginView.as_view(template_name="dashboard/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("join/<slug:key>/", team.join, name="join"),
    path("account/", include(account.patterns)),
    path("add/", studies.add_study, name="add-study"),
    path("studies/<slug:slug>/", include(_study)),
    path("analyses/", uploads.analyze_files, name="analyze-files"),
    path("stimuli/", uploads.build_stimuli, name="build-stimuli"),
    path("analyses/<int:job_id>/", include(results.job_patterns)),
]
