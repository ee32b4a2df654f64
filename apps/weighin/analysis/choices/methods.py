"""A methods paragraph with this run's settings, ready to adapt for a paper."""

from weighin.analysis.document import Block
from weighin.analysis.references import methods_blocks
from weighin.analysis.wording import counted, listed, number, people, words
from weighin.science.choices.analysis import RESAMPLES, ChoiceAnalysis
from weighin.science.choices.estimates import FLAG_PROBABILITY
from weighin.science.choices.search import SAME_TASTE


def _selection(analysis: ChoiceAnalysis) -> str:
    found = analysis.search
    if analysis.forced_segments:
        return f"The number of segments was fixed at {analysis.forced_segments}."
    if analysis.signal != "present":
        return "Neither score tests nor the fit's likelihood rejected coin flips, so one component was kept."
    if len(found.log_odds) == 1:
        return "The sample was too small to try more than one component."
    gains = listed([number(odds - found.log_odds[0], 1) for odds in found.log_odds[1:]])
    return (
        f"Each further component had to raise the log likelihood by {found.price:.1f}; fits with 2 to "
        f"{len(found.log_odds)} raised it by {gains} over one. Components whose utility gaps "
        f"correlated above {SAME_TASTE} were joined, which left {counted(analysis.segments, 'segment')} "
        f"from {counted(found.best.population.components, 'component')}."
    )


def methods(analysis: ChoiceAnalysis) -> list[Block]:
    choices = analysis.choices
    sentences = [
        f"We analysed {counted(len(choices.person), 'pairwise choice')} by "
        f"{people(len(choices.participants))} with a hierarchical logit on the differences in "
        f"{listed([words(name) for name in choices.attributes])}.",
        "Utilities were drawn from a mixture of normal distributions with a shared covariance, "
        "beside a class that chooses at random.",
        "Individual utilities were integrated out by expectation propagation (Minka 2001), and the "
        "population's parameters set to their posterior mode under weak normal priors (SD "
        f"{analysis.search.best.population.mean_prior_sd:.2g} on the standardised means), with "
        "intervals from the Fisher information.",
        f"The fit {'converged' if analysis.estimates.converged else 'did not converge'}.",
        _selection(analysis),
        f"People were flagged as random above a posterior probability of {FLAG_PROBABILITY}.",
    ]
    if analysis.pooled:
        sentences.append("The pooled logit's errors are clustered by person.")
    if set_aside := int(analysis.responding.set_aside.sum()):
        sentences.append(
            f"We flagged {people(set_aside)} who kept to one side, and fitted the mixture without them."
        )
    if analysis.segments > 1:
        sentences.append(
            f"Stability is the mean Jaccard overlap over {RESAMPLES} bootstrap refits that start "
            "from the fitted solution (after Hennig 2007)."
        )
    if analysis.segments > 1 and analysis.lifts:
        sentences.append(
            "Lifts leave out flagged people and are corrected for uncertain membership (after Bolck et "
            "al. 2004); their p-values are adjusted to a 5% false-discovery rate (Benjamini and Hochberg 1995)."
        )
    sentences += [
        "The published method follows the job-matching paper, with scikit-learn's default k-means.",
    ]
    return methods_blocks(sentences, analysis.seed)
