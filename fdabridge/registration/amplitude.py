"""The ways in which curves differ in height: in level, in size, and along principal components."""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.registration.sample import Sample
from fdabridge.registration.tables import feature_width, look_up, slopes, unit_nodes

# Components that hold less than these shares of the first one, or of the template, are mostly
# what is left of the misalignment. So are those beyond the first few: they would keep it there.
SHARE_OF_FIRST, SHARE_OF_TEMPLATE = 0.02, 1e-3
MOST_COMPONENTS, CURVES_A_COMPONENT = 4, 5
#: How many times smaller the next component is where the signal ends, and how alike those of noise.
GAP, NOISE_STEP = 10.0, 3.0
#: A share of the first component's variance that is as good as none.
NEGLIGIBLE = 1e-6
#: Slow warps are the first sines: at least a few, and more for a template with narrow features.
SLOW_WAVES, WAVES_A_FEATURE = 3, 0.2
#: The share of a component that such warps must explain for it to be timing.
TIMING = 0.85


class Amplitude(NamedTuple):
    """Tables of unit mean square, (functions, variables, nodes)."""

    #: The template, and then each variable's constant and each variable's part of the template.
    basic: FloatArray
    #: The leading components of what those leave.
    components: FloatArray
    #: The variances along all components.
    variances: FloatArray

    def functions(self, rank: int) -> FloatArray:
        """Return the basic functions and the first components."""
        return np.concatenate([self.basic, self.components[:rank]])

    def rank(self, noise_edge: float) -> int:
        """Return how many components of aligned curves are amplitude."""
        least = max(
            SHARE_OF_FIRST * self.variances.max(initial=0),
            SHARE_OF_TEMPLATE * self.basic[0].var(axis=1).sum(),
            noise_edge,
        )
        return min(int(np.sum(self.variances > least)), MOST_COMPONENTS, len(self.components))

    def without_timing(self) -> "Amplitude":
        """Drop the components that a slight, slow warp of the template would explain."""
        template = self.basic[0]
        times = unit_nodes(template.shape[1])
        waves = np.arange(
            1, max(SLOW_WAVES, int(WAVES_A_FEATURE / feature_width(self.basic[:1]))) + 1
        )
        tangents = np.sin(np.pi * waves[:, None, None] * times) * slopes(template)
        spanned = np.concatenate([self.basic[1:], tangents]).reshape(-1, template.size)
        rows = self.components.reshape(-1, template.size)
        explained = np.sum((rows @ np.linalg.qr(spanned.T)[0]) ** 2, axis=1) / len(times)
        timing = np.flatnonzero(explained > TIMING)
        kept = (np.delete(field, timing, axis=0) for field in (self.components, self.variances))
        return Amplitude(self.basic, *kept)

    def ends_at(self, rank: int, gap: float = GAP, negligible: float = NEGLIGIBLE) -> bool:
        """Tell whether the variances fall sharply after ``rank`` components, and then level off."""
        floor = negligible * self.variances[0]
        last, following, later = self.variances[rank - 1 : rank + 2] + floor
        return bool(last > gap * following and following < NOISE_STEP * later)


def amplitude_of(
    tables: FloatArray, target: FloatArray | None, curves_a_component: int = CURVES_A_COMPONENT
) -> Amplitude:
    """Return how curves differ from their mean, or from a target."""
    count, variables, nodes = tables.shape
    mean = tables.mean(axis=0) if target is None else target[0]
    each = np.eye(variables)[:, :, None]
    fixed = [each * np.ones(nodes), each * (mean - mean.mean(axis=1, keepdims=True))]
    frame = np.linalg.qr(np.reshape(fixed, (2 * variables, -1)).T)[0].T
    rest = (tables - mean).reshape(count, -1)
    rest -= rest @ frame.T @ frame
    squares, vectors = np.linalg.eigh(rest @ rest.T)
    kept = np.flatnonzero(squares > 1e-12 * rest.size)[::-1]
    kept = kept[: min(2 * MOST_COMPONENTS, count // curves_a_component)]
    components = vectors[:, kept].T @ rest * np.sqrt(nodes / squares[kept, None])
    return Amplitude(
        np.concatenate([mean[None], frame.reshape(-1, variables, nodes) * np.sqrt(nodes)]),
        components.reshape(-1, variables, nodes),
        squares[::-1] / (count * nodes),
    )


def largest_noise_component(sample: Sample) -> float:
    """Return the variance that white noise gives a component: the Marchenko–Pastur edge."""
    (count, columns), variables = sample.values.shape, sample.tables.shape[1]
    smoothed = look_up(sample.tables, sample.times[None])[:, sample.variable, np.arange(columns)]
    noise = np.mean((sample.values - smoothed)[sample.seen] ** 2)
    return float(noise * (1 + np.sqrt(columns / count)) ** 2 * variables / columns)
