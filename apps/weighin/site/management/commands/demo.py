from django.urls import reverse

from weighin.analysis.scheduling import request_rehearsal
from weighin.fieldwork.links import entry_link
from weighin.fieldwork.versions import load_study
from weighin.site.management.commands import serve
from weighin.studies import lifecycle
from weighin.studies.files import EXAMPLES, read_study
from weighin.studies.models import Study

# About as many as began each published study.
REHEARSAL_SIZES = {"job-matching": 1100, "job-matching-adaptive": 600, "tweet-trust": 330}
# Its parity metrics, unlike raw ratios, are best when the groups are treated alike.
RANKED = "job-matching-adaptive"


class Command(serve.Command):
    help = "Load the examples, rehearse and analyse each, rank some trained models, and serve."

    def prepare(self, origin: str) -> list[str]:
        lines = ["Take part as a participant"]
        for slug, path in EXAMPLES.items():
            # A study that is already here may be someone's real work, so it is left as it is.
            study = Study.objects.filter(slug=slug).first()
            if study is None:
                study = load_study(slug, read_study(path))
                lifecycle.open_study(study)
            if not Study.objects.filter(rehearsal_of=study).exists():
                request_rehearsal(study, REHEARSAL_SIZES[slug], example_models=slug == RANKED)
            state = "" if study.state == Study.State.OPEN else f" ({study.state})"
            lines.append(f"  {entry_link(study, origin)}{state}")
        return [
            *lines,
            "Each study's rehearsal appears in the dashboard, with its results.",
            "In about a minute, see which of four trained models the simulated people choose",
            f"  {origin}{reverse('ranking', args=[RANKED + lifecycle.REHEARSAL_SUFFIX])}",
        ]
