"""FPCA on a mesh: three components."""

from functools import partial

import numpy as np

import fdabridge as fb
from benchmarks.harness import Case, Peer, r_peer, sign_free
from tests.surfaces import alternate, lead_field, sphere, study

LAMBDAS = 10.0 ** np.arange(-3, 2)
FDAPDE_MESH = "basis <- create.FEM.basis(create.mesh.2.5D(nodes, triangles))"


def components(mesh, rows, count=3, **options):
    mesh = fb.Mesh(mesh.vertices, mesh.triangles, mesh.lumped)
    return fb.MeshFPCA(mesh, count, **options).fit(rows).components_.coefs.T


def direct_cases():
    mesh = sphere(10_242, lumped=False)
    rows = study(mesh, None, 50, 0.5)[0]
    inputs = {"nodes": mesh.vertices, "triangles": mesh.triangles + 1, "y": rows}
    for name, lam, criterion, validation, target in [
        ("one λ", 0.1, "auto", "NULL", 8),
        ("5-fold over 5 λ", LAMBDAS, "kfold", "'KFold'", 12),
        ("GCV over 5 λ", LAMBDAS, "gcv", "'GCV'", 80),
    ]:
        code = f"FPCA.FEM(NULL, y, basis, lam, 3, {validation})$loadings.FEM$coeff"
        # A search may settle on a neighbouring lambda.
        tolerance = 1e-6 if criterion == "auto" else 0.1
        peer = r_peer(
            "fdaPDE",
            code,
            sign_free,
            inputs=inputs | {"lam": lam},
            setup=FDAPDE_MESH,
            packages=["fdaPDE"],
            target=target,
            tolerance=tolerance,
        )
        run = partial(components, mesh, rows, lam=lam, criterion=criterion, weights="equal")
        yield Case(f"10,242 nodes, 50 functions, {name}", run, [peer])


def forward_cases():
    mesh = sphere(10_242)
    options = {"lam": 1e-4, "zero_mean": False, "centering": False}
    for name, forward, count, solver, target in [
        ("Shared operator", lambda: lead_field(mesh, 300), 3, "cholesky", 30),
        (
            "An operator each, one component",
            lambda: [lead_field(mesh, 300, seed, 0.02) for seed in range(100)],
            1,
            "cg",
            4,
        ),
    ]:
        operators = forward()
        rows = study(mesh, operators, 100, 0.3)[0]
        literal = partial(alternate, rows, mesh, operators, 1e-4, count, solver, 1e-7)
        peer = Peer(
            f"alternation ({solver})",
            literal,
            lambda ours, theirs: sign_free(ours, theirs[0].T),
            1e-5,
            target,
        )
        run = partial(components, mesh, rows, count, forward=operators, **options)
        yield Case(f"{name}, 300 × 10,242, 100 subjects", run, [peer])


def cases():
    yield from direct_cases()
    for subjects in (2_000, 20_000):
        small = sphere(400)
        run = partial(components, small, study(small, None, subjects, 0.5)[0])
        yield Case(f"400 nodes, {subjects:,} functions, automatic λ", run)
    yield from forward_cases()
    for nodes in (20_484, 160_000):
        mesh = sphere(nodes)
        forward = lead_field(mesh, 300)
        run = partial(components, mesh, study(mesh, forward, 100, 0.3)[0], forward=forward)
        yield Case(f"Shared operator, 300 × {nodes:,}, 100 subjects, automatic λ", run)
