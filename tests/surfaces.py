"""Meshes, simulated studies on them, and the published algorithm written out literally."""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import LinearOperator, cg, splu
from scipy.spatial import ConvexHull, Delaunay

import fdabridge as fb


def sphere(nodes, lumped=True):
    """Return a unit sphere of evenly spread nodes."""
    heights = 1 - (2 * np.arange(nodes) + 1) / nodes
    angles, radii = np.pi * (3 - np.sqrt(5)) * np.arange(nodes), np.sqrt(1 - heights**2)
    vertices = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
    return fb.Mesh(vertices, ConvexHull(vertices).simplices, lumped)


def lead_field(mesh, sensors, seed=0, jitter=0.0):
    """Return the potentials, outside a unit sphere, of dipoles that point out of it."""
    rng = np.random.default_rng(seed)
    places = sphere(sensors).vertices + jitter * rng.normal(size=(sensors, 3))
    places *= 1.35 / np.linalg.norm(places, axis=1, keepdims=True)
    along = places @ mesh.vertices.T
    return (along - 1) / (1 + 1.35**2 - 2 * along) ** 1.5 * mesh.areas


def smooth_functions(mesh, count=3, seed=0, width=0.35):
    """Return orthonormal functions of mean 0, each made from a few bumps."""
    rng = np.random.default_rng(seed)
    centres = mesh.vertices[rng.choice(mesh.size, (count, 4), replace=False)]
    squares = ((mesh.vertices - centres[:, :, None]) ** 2).sum(axis=3)
    bumps = np.einsum("kb,kbn->kn", rng.normal(size=(count, 4)), np.exp(-squares / 2 / width**2))
    roots = np.sqrt(mesh.areas)
    return np.linalg.qr((np.vstack([np.ones(mesh.size), bumps]) * roots).T)[0].T[1:] / roots


def study(mesh, forward, subjects, noise, seed=0):
    """Return centred observations and the true components. Noise is relative to the signal."""
    rng, truth = np.random.default_rng(seed), smooth_functions(mesh, seed=seed)
    scores = rng.normal(size=(subjects, 3))
    functions = np.linalg.qr(scores - scores.mean(axis=0))[0] * [4, 2, 1] @ truth
    if isinstance(forward, list):
        signals = np.array([one @ f for one, f in zip(forward, functions, strict=True)])
    else:
        signals = functions if forward is None else (forward @ functions.T).T
    errors = rng.normal(0, noise * signals.std(), signals.shape)
    return signals + errors - errors.mean(axis=0), truth


def subspace_error(mesh, found, truth):
    """Return the root mean squared L2 distance of the true components from the span of others."""
    roots = np.sqrt(mesh.areas)
    frame = np.linalg.qr((found * roots).T)[0]
    return float(np.sqrt(max(0, 1 - np.sum((truth * roots @ frame) ** 2) / len(truth))))


def dense_penalty(mesh):
    if mesh.lumped:
        return mesh.penalty(2).toarray()
    return mesh.stiffness @ np.linalg.solve(mesh.mass.toarray(), mesh.stiffness.toarray())


def alternate(rows, mesh, forward, lam, count, solver="cholesky", tolerance=1e-11):
    """Return unit components and their scores by the published alternation, with deflation."""
    own = isinstance(forward, list)
    operators = forward if own else [sparse.eye_array(mesh.size) if forward is None else forward]
    penalty = dense_penalty(mesh) if solver == "cholesky" else mesh.penalty(2)
    solve = (_direct if solver == "cholesky" else _iterative)(operators, lam * penalty)
    components, all_scores = [], []
    for _ in range(count):
        scores, function = np.linalg.svd(rows, full_matrices=False)[0][:, 0], np.zeros(mesh.size)
        for _ in range(5000):
            pulls = scores[:, None] * rows if own else [scores @ rows]
            load = sum(pull @ one for pull, one in zip(pulls, operators, strict=True))
            function = solve(scores**2 if own else [1.0], load, function)
            seen = np.array([one @ function for one in operators])
            new = (rows * seen).sum(1) / ((seen**2).sum(1) + lam * function @ (penalty @ function))
            previous, scores = scores, new / np.linalg.norm(new)
            if np.abs(scores - previous).max() < tolerance:
                break
        rows = rows - scores[:, None] * seen
        length = np.sqrt(function @ (mesh.mass @ function))
        components.append(function / length)
        all_scores.append(scores * length)
    return np.array(components), np.array(all_scores).T


def _direct(operators, penalty):
    def factor(weights):
        return cho_factor(
            sum(w * (K.T @ K) for w, K in zip(weights, operators, strict=True)) + penalty
        )

    shared = factor([1.0]) if len(operators) == 1 else None
    return lambda weights, load, start: cho_solve(shared or factor(weights), load)


def _iterative(operators, penalty):
    """Conjugate gradients, preconditioned for the mean operator by Woodbury's identity."""
    mean, size = sum(operators) / len(operators), penalty.shape[0]
    shift = 1e-3 * np.mean((mean**2).sum(axis=0))
    inner = splu(sparse.csc_array(penalty + shift * sparse.eye_array(size)))
    solved = inner.solve(mean.T)
    small = np.linalg.inv(np.eye(len(mean)) + mean @ solved)
    helper = LinearOperator(
        (size, size), lambda g: inner.solve(g) - solved @ (small @ (g @ solved))
    )

    def solve(weights, load, start):
        def apply(c):
            return penalty @ c + sum(
                w * (K @ c) @ K for w, K in zip(weights, operators, strict=True)
            )

        return cg(LinearOperator((size, size), apply), load, start, rtol=1e-9, M=helper)[0]

    return solve


def square(side, power=1):
    """Return the unit square, with its nodes crowded towards one corner if power is above 1."""
    steps = np.linspace(0, 1, side)
    nodes = np.array([(a, b) for a in steps for b in steps])
    return fb.Mesh(nodes**power, Delaunay(nodes).simplices)


def blur(mesh, every, sharpness):
    """Return sensors that each average the function around one node."""
    squares = ((mesh.vertices[::every, None] - mesh.vertices) ** 2).sum(axis=2)
    return np.exp(-sharpness * squares) * mesh.areas


def designs():
    """Yield a name, a mesh, an operator and three true components, which are not orthogonal."""
    ball, flat, graded = sphere(800), square(20), square(20, power=1.6)
    x, y = flat.vertices.T
    waves = np.array([np.cos(np.pi * x), np.cos(np.pi * y), np.cos(2 * np.pi * x) * y])
    edges = np.array([x > 0.5, (x - 0.4) ** 2 + (y - 0.6) ** 2 < 0.06, x + y < 0.7]) * 1.0
    points = np.eye(flat.size)[np.random.default_rng(0).choice(flat.size, 70, replace=False)]
    yield "EEG, bumps", ball, lead_field(ball, 96), smooth_functions(ball)
    yield "EEG, narrow bumps", ball, lead_field(ball, 96), smooth_functions(ball, width=0.18)
    yield "EEG, 32 sensors", ball, lead_field(ball, 32), smooth_functions(ball, width=0.6)
    yield "blur, waves", flat, blur(flat, 7, 40), waves
    yield "blur, edges", flat, blur(flat, 3, 150), edges
    yield "blur, graded mesh", graded, blur(graded, 3, 80), smooth_functions(graded, width=0.2)
    yield "points, waves", flat, points, waves
    yield "nodes, waves", flat, None, waves
    yield "nodes, edges", flat, None, edges
    yield "nodes, graded mesh", graded, None, smooth_functions(graded, width=0.1)


def recovery(mesh, forward, truth, subjects, noise, seed, **options):
    """Return a fit's subspace error, and its first eigenvalue over the sample's true one."""
    rng, roots = np.random.default_rng(seed), np.sqrt(mesh.areas)
    functions = rng.normal(size=(subjects, 3)) * [4, 2, 1] @ truth
    signals = functions if forward is None else functions @ forward.T
    rows = signals + noise * signals.std() * rng.normal(size=signals.shape)
    _, singular, true = np.linalg.svd((functions - functions.mean(0)) * roots, full_matrices=False)
    pca = fb.MeshFPCA(mesh, 3, forward=forward, **options).fit(rows)
    error = subspace_error(mesh, pca.components_.coefs, true[:3] / roots)
    return error, subjects * pca.explained_variance_[0] / singular[0] ** 2
