"""Two ways to solve (KᵀK + λR)c = Kᵀv for one operator K, and so to apply H = K(KᵀK + λR)⁻¹Kᵀ."""

from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fdabridge._utils.checks import EPSILON, BoolArray, FloatArray, IntArray, Matrix
from fdabridge.linalg.roots import dense
from fdabridge.pca.mesh.inputs import power
from fdabridge.pca.mesh.laplace import Factor, Laplacian
from fdabridge.pca.mesh.risk import expected_errors
from fdabridge.smoothing.search import log_range

# Factors are kept for later components while their entries number less than this.
KEPT_ENTRIES = 30_000_000
TRACE_PROBES = 32
SIZE_PROBES = 32


class Smoother(Protocol):
    """What the fit needs of either way."""

    operator: Matrix

    def candidates(self) -> FloatArray:
        """Return lambdas from almost no smoothing to almost nothing but the smoothest function."""

    def functions(self, rows: FloatArray, lam: float) -> FloatArray:
        """Return the function c for each row of sensor values."""

    def fitted(self, rows: FloatArray, lam: float) -> FloatArray:
        """Return rows times H."""

    def trace(self, lam: float) -> float:
        """Return the trace of H."""


class SensorSpectrum:
    """For few sensors: K R⁺Kᵀ = U diag(d) Uᵀ, from one factorisation, serves every lambda."""

    def __init__(self, operator: Matrix, laplacian: Laplacian, held: BoolArray) -> None:
        self.operator, self.laplacian = operator, laplacian
        self._potentials = laplacian.inverse(dense(operator))
        mesh = laplacian.mesh
        if mesh.lumped:
            self._potentials *= np.sqrt(mesh.areas)
        kernel = (
            self._potentials
            @ (self._potentials if mesh.lumped else mesh.apply_gram(self._potentials)).T
        )
        #: The constants that are free, and their signals.
        self.constants = laplacian.constants[~held]
        signals = dense(operator @ self.constants.T)
        frame, singular, _ = np.linalg.svd(signals)
        self.n_free = signals.shape[1]
        noise = 100 * EPSILON * np.sqrt(power(operator) * mesh.size)
        if np.count_nonzero(singular > noise) < self.n_free:
            raise unseen_constant()
        self._levels, rest = np.linalg.pinv(signals), frame[:, self.n_free :]
        values, vectors = np.linalg.eigh(rest.T @ kernel @ rest)
        kept = values > 8 * EPSILON * values.max(initial=0)
        if not kept.any():
            raise ValueError("The forward operator sees nothing of a function but its mean.")
        self.values, self.vectors = values[kept], rest @ vectors[:, kept]
        self._free = frame[:, : self.n_free]

    def candidates(self) -> FloatArray:
        return log_range(
            max(self.values[0] / 100, 1e-13 * self.values[-1]), 10 * self.values[-1], 8
        )

    @cached_property
    def sizes(self) -> FloatArray:
        """The squared L2 norm of the function behind each eigenvector, from a sample of them."""
        count = len(self.values)
        sample = np.unique(count - np.geomspace(1, count, SIZE_PROBES).round().astype(int))
        functions = self.pulled_back(self.vectors.T[sample]) / self.values[sample, None]
        logs = np.log(functions**2 @ self.laplacian.mesh.areas)
        return np.exp(np.interp(np.log(self.values), np.log(self.values[sample]), logs))

    def risks(self, signal: FloatArray, lams: FloatArray) -> FloatArray:
        """Return the expected error, on the mesh, of the function that each lambda finds."""
        coordinates = signal @ self.vectors
        unreached = len(signal) - self.n_free - len(self.values)
        rest = power(signal - self.vectors @ coordinates - self._free @ (signal @ self._free))
        return expected_errors(self.values, coordinates, self.sizes, lams, (rest, unreached))

    def pulled_back(self, rows: FloatArray) -> FloatArray:
        """Return rows times K R⁺."""
        mesh, mixed = self.laplacian.mesh, rows @ self._potentials
        return self.laplacian.inverse(
            mixed * np.sqrt(mesh.areas) if mesh.lumped else mesh.apply_gram(mixed)
        )

    def functions(self, rows: FloatArray, lam: float) -> FloatArray:
        rough = self.pulled_back(rows @ self.vectors / (self.values + lam) @ self.vectors.T)
        return rough + (rows - (self.operator @ rough.T).T) @ self._levels.T @ self.constants

    def fitted(self, rows: FloatArray, lam: float) -> FloatArray:
        kept = rows @ self.vectors * (self.values / (self.values + lam))
        return kept @ self.vectors.T + rows @ self._free @ self._free.T

    def trace(self, lam: float) -> float:
        return self.n_free + float(np.sum(self.values / (self.values + lam)))


def unseen_constant() -> ValueError:
    """Return the error for a mean that neither the data nor the penalty fixes."""
    return ValueError(
        "The sensors do not see a constant on some part of the mesh, so nothing determines it. "
        'Use zero_mean="auto".'
    )


class _System(NamedTuple):
    factor: Factor
    solved_border: Matrix
    corner: Factor


class NodeFactors:
    """For observation at the nodes or many sparse sensors: one factorisation for each lambda.

    With c = c₀ + Na and c₀ pinned, the penalty never meets the constants a, so a huge lambda does
    no harm. They, and the multipliers that hold means at zero, form a sparse border.
    """

    def __init__(self, operator: Matrix, laplacian: Laplacian, held: BoolArray) -> None:
        mesh, constants = laplacian.mesh, laplacian.constants
        self.operator, self.laplacian = operator, laplacian
        self._transposed = sparse.csr_array(operator.T)
        self._products = self._transposed @ operator
        self._systems: dict[float, _System] = {}
        weights = self._products.diagonal()
        #: Whether every node has a sensor of its own, so that the system is well posed as it is.
        self._definite = bool(weights.all()) and self._products.count_nonzero() == mesh.size
        self._scale = float(weights.mean())
        corner = constants @ self._products @ constants.T
        _require_seen(corner[~held][:, ~held], 1e-20 * self._scale * mesh.size)
        multipliers = self._scale * mesh.size * sparse.eye_array(len(held), format="csr")[held]
        self._corner = sparse.block_array([[corner, multipliers.T], [multipliers, None]])
        border = sparse.vstack([constants @ self._products, multipliers @ laplacian.means])
        self._border = sparse.csr_array(border @ sparse.diags_array(laplacian.unpinned))
        # Parts that no sensor links have independent borders, which share one solve.
        linked = connected_components(constants @ abs(self._products) @ constants.T)[1]
        groups = np.append(linked, linked[held])
        self._turns = _positions_in(groups)
        self._pattern = sparse.coo_array(_indicators(groups).T @ _indicators(linked[mesh.parts]))

    def candidates(self) -> FloatArray:
        mesh = self.laplacian.mesh
        roughest = np.median((mesh.stiffness**2) @ (1 / mesh.areas))
        # That of the first harmonic on a sphere of the same area.
        smoothest = (8 * np.pi / self.laplacian.part_areas.max()) ** 2 * mesh.areas.mean()
        return log_range(self._scale / roughest / 300, 10 * self._scale / smoothest, 2)

    def _padded(self, rows: FloatArray) -> FloatArray:
        mesh = self.laplacian.mesh
        return rows if mesh.lumped else np.pad(rows, ((0, 0), (0, mesh.size)))

    def _system(self, lam: float) -> _System:
        if lam not in self._systems:
            if not (lam or self._definite):
                raise ValueError("With masked nodes or many sensors, lambda must be above 0.")
            while sum(system.factor.entries for system in self._systems.values()) > KEPT_ENTRIES:
                del self._systems[next(iter(self._systems))]
            mesh = self.laplacian.mesh
            if mesh.lumped:
                matrix = self._products + lam * mesh.penalty(2)
            else:
                coupling = np.sqrt(lam) * mesh.stiffness
                matrix = sparse.block_array([[self._products, coupling], [coupling, -mesh.mass]])
            factor = Factor(self.laplacian.pin(matrix), not (mesh.lumped or self._definite))
            together = factor.solve(self._padded(dense(_indicators(self._turns) @ self._border)))
            rows, nodes = self._pattern.coords
            entries = together[self._turns[rows], nodes], (rows, nodes)
            solved = sparse.csr_array(entries, shape=self._border.shape)
            corner = Factor(self._corner - solved @ self._border.T, pivoting=True)
            self._systems[lam] = _System(factor, solved, corner)
        return self._systems[lam]

    def functions(self, rows: FloatArray, lam: float) -> FloatArray:
        laplacian, (factor, solved, corner) = self.laplacian, self._system(lam)
        loads = self._transposed @ rows.T
        sums = np.zeros((solved.shape[0], len(rows)))
        sums[: len(laplacian.part_areas)] = laplacian.constants @ loads
        loads[laplacian.pinned] = 0.0
        levels = corner.solve((sums - solved @ loads).T)
        pinned = factor.solve(self._padded(loads.T))[:, : len(loads)] - (solved.T @ levels.T).T
        return pinned + levels.take(laplacian.mesh.parts, axis=1)

    def fitted(self, rows: FloatArray, lam: float) -> FloatArray:
        return (self.operator @ self.functions(rows, lam).T).T

    def trace(self, lam: float) -> float:
        shape = TRACE_PROBES, self.operator.shape[0]
        probes = np.random.default_rng(0).choice(np.array([-1.0, 1.0]), shape)
        return float(np.vdot(probes, self.fitted(probes, lam))) / TRACE_PROBES


def _indicators(groups: IntArray) -> Matrix:
    """Return a row for each group, which is 1 at its members."""
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def _positions_in(groups: IntArray) -> IntArray:
    """Number the members of each group from 0."""
    order, positions = np.argsort(groups, kind="stable"), np.empty(len(groups), np.intp)
    positions[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return positions


def _require_seen(products: Matrix, least: float) -> None:
    """Refuse free constants whose signals, with these cross products, leave one of them open."""
    powers = products.diagonal()
    if products.count_nonzero() > len(powers):
        powers = np.linalg.eigvalsh(dense(products))
    if (powers <= least).any():
        raise unseen_constant()
