"""Two ways to solve (KᵀK + λR)c = Kᵀv for one operator K, and so to apply H = K(KᵀK + λR)⁻¹Kᵀ."""

from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.linalg.roots import dense
from fdabridge.pca.mesh.laplace import Factor, Laplacian
from fdabridge.pca.mesh.operators import power
from fdabridge.pca.mesh.risk import expected_errors
from fdabridge.smoothing.search import log_range

# Factors are kept for later components while their entries number less than this.
KEPT_ENTRIES = 30_000_000
TRACE_PROBES = 32
SIZE_PROBES = 32


class Smoother(Protocol):
    """What the fit needs of either way."""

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

    def __init__(self, operator: Any, laplacian: Laplacian, zero_mean: bool) -> None:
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
        self.constants = laplacian.constants[: 0 if zero_mean else None]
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
        "Use zero_mean=True."
    )


class _System(NamedTuple):
    factor: Factor
    solved_border: FloatArray
    corner: FloatArray


class NodeFactors:
    """For direct observation or many sparse sensors: one sparse factorisation for each lambda.

    With c = c₀ + Na and c₀ pinned, the penalty never meets the constants a, so a huge lambda does
    no harm. They, and the multipliers that hold means at zero, form a small border.
    """

    def __init__(self, operator: Any, laplacian: Laplacian, zero_mean: bool) -> None:
        mesh, constants = laplacian.mesh, laplacian.constants
        self.laplacian, self.direct = laplacian, operator is None
        self.operator = sparse.eye_array(mesh.size, format="csr") if self.direct else operator
        self._products = self.operator.T @ self.operator
        self._systems: dict[float, _System] = {}
        parts = constants.shape[0]
        self._border = dense(constants @ self._products)
        self._corner = self._border @ constants.T
        self._scale = float(self._products.diagonal().mean())
        if zero_mean:
            weight = self._scale * mesh.size
            self._border = np.vstack([self._border, weight * dense(laplacian.means)])
            held = weight * np.eye(parts)
            self._corner = np.block([[self._corner, held], [held, 0 * held]])
        elif np.linalg.eigvalsh(self._corner)[0] <= 1e-20 * self._scale * mesh.size:
            raise unseen_constant()
        self._border[:, laplacian.pinned] = 0.0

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
            if not (lam or self.direct):
                raise ValueError("With this many sparse sensors, lambda must be positive.")
            while sum(system.factor.entries for system in self._systems.values()) > KEPT_ENTRIES:
                del self._systems[next(iter(self._systems))]
            mesh = self.laplacian.mesh
            if mesh.lumped:
                matrix = self._products + lam * mesh.penalty(2)
            else:
                bent = np.sqrt(lam) * mesh.stiffness
                matrix = sparse.block_array([[self._products, bent], [bent, -mesh.mass]])
            factor = Factor(self.laplacian.pin(matrix), not (mesh.lumped or self.direct))
            solved = factor.solve(self._padded(self._border))[:, : mesh.size]
            self._systems[lam] = _System(factor, solved, self._corner - solved @ self._border.T)
        return self._systems[lam]

    def functions(self, rows: FloatArray, lam: float) -> FloatArray:
        laplacian, (factor, solved, corner) = self.laplacian, self._system(lam)
        loads = rows.copy() if self.direct else rows @ self.operator
        parts, sums = laplacian.constants.shape[0], np.zeros((len(rows), len(corner)))
        sums[:, :parts] = loads @ laplacian.constants.T
        loads[:, laplacian.pinned] = 0.0
        levels = np.linalg.solve(corner, (sums - loads @ solved.T).T).T
        pinned = factor.solve(self._padded(loads))[:, : loads.shape[1]] - levels @ solved
        return pinned + levels.take(laplacian.mesh.parts, axis=1)

    def fitted(self, rows: FloatArray, lam: float) -> FloatArray:
        functions = self.functions(rows, lam)
        return functions if self.direct else functions @ self.operator.T

    def trace(self, lam: float) -> float:
        probes = np.random.default_rng(0).choice(
            [-1.0, 1.0], (TRACE_PROBES, self.operator.shape[0])
        )
        return float(np.vdot(probes, self.fitted(probes, lam))) / TRACE_PROBES
