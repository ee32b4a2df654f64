"""The population model: normal components that share a covariance, plus random responders.

Utilities here are standardised: one unit is the effect of an attribute's typical gap. All free
parameters sit in one vector with a normal prior, the covariance as its matrix logarithm.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from weighin.science.arrays import Floats

MEAN_PRIOR_SD, MEAN_PRIOR_LENGTH = 3.0, 6.0
"""With many attributes each must matter less, or the prior would expect flawless choices."""
LOG_VARIANCE_PRIOR_SD = 2.0
"""Of the average log variance. Its centre gives a typical task a gap of the same spread, however
many attributes there are."""
GAP_VARIANCE = 3.0
SHAPE_PRIOR_SD = 0.6
"""Of each departure from a sphere. Directions the design barely sees borrow the others' size."""
SHARE_PRIOR_SD = 2.0
RANDOM_PRIOR_LOGIT, RANDOM_PRIOR_SD = -4.0, 1.5


@cache
def _symmetric_basis(size: int) -> Floats:
    """(size (size + 1) / 2, size, size): an orthonormal basis of the symmetric matrices."""
    rows, columns = np.triu_indices(size)
    basis = np.zeros((len(rows), size, size))
    entries = np.where(rows == columns, 1, np.sqrt(0.5))
    basis[np.arange(len(rows)), rows, columns] = entries
    basis[np.arange(len(rows)), columns, rows] = entries
    return basis


@dataclass(frozen=True)
class Population:
    vector: Floats
    """Means, log covariance, the components' log shares, and the logit of the random share."""
    components: int
    attributes: int
    allows_random: bool

    @classmethod
    def build(
        cls, means: Floats, covariance: Floats, shares: Floats, random_share: float | None
    ) -> "Population":
        values, vectors = np.linalg.eigh(covariance)
        logarithm = (vectors * np.log(values)) @ vectors.T
        log_shares = np.log(np.maximum(shares, 1e-3))
        random_logit = (
            RANDOM_PRIOR_LOGIT
            if random_share is None
            else np.log(random_share / (1 - random_share))
        )
        vector = np.concatenate(
            [
                means.ravel(),
                np.tensordot(_symmetric_basis(len(covariance)), logarithm),
                log_shares - log_shares.mean(),
                [random_logit],
            ]
        )
        return cls(vector, len(means), len(covariance), random_share is not None)

    def moved(self, step: Floats) -> "Population":
        return Population(self.vector + step, self.components, self.attributes, self.allows_random)

    @property
    def _covariance_part(self) -> slice:
        return slice(self.components * self.attributes, -self.components - 1)

    @property
    def means(self) -> Floats:
        return self.vector[: self._covariance_part.start].reshape(self.components, -1)

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        basis = _symmetric_basis(self.attributes)
        values, vectors = np.linalg.eigh(np.tensordot(self.vector[self._covariance_part], basis, 1))
        return values, vectors

    @property
    def log_condition(self) -> float:
        return float(np.ptp(self._spectrum[0]))

    @cached_property
    def covariance(self) -> Floats:
        log_values, vectors = self._spectrum
        return np.asarray((vectors * np.exp(log_values)) @ vectors.T)

    @cached_property
    def shares(self) -> Floats:
        """Among the people who did not answer at random."""
        weights = np.exp(self.vector[-self.components - 1 : -1])
        return np.asarray(weights / weights.sum())

    @property
    def random_share(self) -> float:
        return float(1 / (1 + np.exp(-self.vector[-1]))) if self.allows_random else 0.0

    @property
    def overall_mean(self) -> Floats:
        return self.shares @ self.means

    @property
    def overall_covariance(self) -> Floats:
        offsets = self.means - self.overall_mean
        return np.asarray(self.covariance + (offsets.T * self.shares) @ offsets)

    def covariance_score_map(self) -> Floats:
        """Takes a person's flattened excess second moment to their score in the log covariance."""
        log_values, vectors = self._spectrum
        half_gaps = (log_values[:, None] - log_values) / 2
        # Derivative of the matrix exponential, between two inverse covariances.
        sinhc = np.divide(
            np.sinh(half_gaps), half_gaps, out=np.ones_like(half_gaps), where=half_gaps != 0
        )
        factors = sinhc * np.exp(-(log_values[:, None] + log_values) / 2) / 2
        rotated = vectors.T @ _symmetric_basis(self.attributes) @ vectors
        return np.asarray((vectors @ (rotated * factors) @ vectors.T).reshape(len(rotated), -1))

    @property
    def mean_prior_sd(self) -> float:
        return min(MEAN_PRIOR_SD, MEAN_PRIOR_LENGTH / self.attributes**0.5)

    def prior(self) -> tuple[Floats, Floats]:
        """The prior's mean and precision."""
        size, part = len(self.vector), self._covariance_part
        centre = np.zeros(size)
        centre[-1] = RANDOM_PRIOR_LOGIT
        sds = np.full(size, SHARE_PRIOR_SD)
        sds[: part.start], sds[part], sds[-1] = self.mean_prior_sd, SHAPE_PRIOR_SD, RANDOM_PRIOR_SD
        precision = np.diag(sds**-2)
        sphere = np.trace(_symmetric_basis(self.attributes), axis1=1, axis2=2) / self.attributes
        centre[part] = sphere * self.attributes * np.log(GAP_VARIANCE / self.attributes)
        precision[part, part] += np.outer(sphere, sphere) * (
            LOG_VARIANCE_PRIOR_SD**-2 - self.attributes * SHAPE_PRIOR_SD**-2
        )
        return centre, precision
