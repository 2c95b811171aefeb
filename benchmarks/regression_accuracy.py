"""Errors and coverage of `FunctionalRegression` with its defaults, where the truth is known.

Run it as ``python -m benchmarks.regression_accuracy [repeats]``.
"""

import sys

import numpy as np

import fdabridge as fb
from fdabridge.comparison.measures import table

POINTS = np.linspace(0, 1, 80) ** 1.3
GRID = fb.Grid(POINTS)
NEW = 200
COEFFICIENTS = {
    "parabola": 4 * (POINTS - 0.3) ** 2,
    "two peaks": np.exp(-(((POINTS - 0.25) / 0.08) ** 2)) - np.exp(-(((POINTS - 0.7) / 0.12) ** 2)),
    "chirp": np.sin(14 * POINTS**2),
    "hinge": 3 * np.maximum(POINTS - 0.6, 0),
}


def process(random, count, decay, size):
    """Draw skewed scores on cosines, whose standard deviations fall as a power."""
    orders = np.arange(size)
    scores = (random.gamma(4, size=(count, size)) - 4) / 2 / (1 + orders) ** decay
    return scores @ np.cos(np.pi * np.outer(orders, POINTS))


def covered(band, truth):
    return (band.lower <= truth) & (truth <= band.upper)


def coverages(model, beta, term):
    whole = model.bands(POINTS, simultaneous=True, term=term)
    return covered(model.bands(POINTS, term=term), beta).mean(), covered(whole, beta).all()


def scalar_trial(random, beta, count, decay, size, ratio):
    x = fb.FunctionalData(process(random, count + NEW, decay, size), GRID)
    signal = x.coefs @ (GRID.weights * beta)
    noise = signal.std() / ratio
    y = signal + noise * random.standard_t(5, len(x)) * 0.6**0.5
    model = fb.FunctionalRegression().fit(x[:count], y[:count])
    excess = np.mean((model.predict(x[count:]) - signal[count:]) ** 2) / noise**2
    inside = covered(model.predict_interval(x[count:]), y[count:]).mean()
    lower, upper = model.bands(POINTS)
    width = np.mean(upper - lower) / (2 * 1.96 * np.sqrt(np.mean((model.coef_.coefs - beta) ** 2)))
    return *coverages(model, beta, 0), inside, excess, 1 / width


def curve_trial(random, beta, covariate, spread, decay):
    values = covariate(random)
    errors = 0.3 * spread * process(random, len(values), decay, 40)
    y = fb.FunctionalData(np.exp(2 * POINTS) + values * beta + errors, GRID)
    X = {"x": values[:, 0] if values.shape[1] == 1 else fb.FunctionalData(values, GRID)}
    model, plain = (fb.FunctionalRegression(lam=lam).fit(X, y) for lam in ("auto", 0))
    squares = [(one.coef_.coefs[1] - beta) ** 2 @ GRID.weights for one in (model, plain)]
    return *coverages(model, beta, 1), *squares


def main(repeats=200):
    random, rows = np.random.default_rng(7), []
    for name, settings in {
        "30 smooth curves, weak signal": (30, 2, 40, 1),
        "100 curves of rank 5": (100, 1, 5, 3),
        "100 rough curves": (100, 0.5, 60, 2),
        "1,000 curves, strong signal": (1000, 1, 40, 10),
    }.items():
        for shape, beta in COEFFICIENTS.items():
            trials = [scalar_trial(random, beta, *settings) for _ in range(repeats)]
            rows.append((name, shape, *(f"{mean:.2f}" for mean in np.mean(trials, axis=0))))
    bands = ["design", "coefficient", "pointwise", "simultaneous"]
    print(
        table(
            [
                *bands,
                "prediction intervals",
                "error over the noise's",
                "error over its standard error",
            ],
            rows,
        ),
        end="\n\n",
    )
    rows, first = [], (np.arange(40) < 8)[:, None] * 1.0
    for name, settings in {
        "groups of 5 and 5": (lambda _: first[3:13], 1, 1.5),
        "groups of 8 and 32, spreads 2 to 1": (lambda _: first, 1 + first, 1),
        "a skewed covariate, 60 curves": (lambda r: r.exponential(size=(60, 1)), 1, 0.3),
        "concurrent, 50 curves": (lambda r: process(r, 50, 1, 10), 1, 1),
    }.items():
        for shape, beta in COEFFICIENTS.items():
            trials = [curve_trial(random, beta, *settings) for _ in range(repeats)]
            *shares, ours, plain = np.mean(trials, axis=0)
            rows.append((name, shape, *(f"{mean:.2f}" for mean in (*shares, ours / plain))))
    print(table([*bands, "error over that without smoothing"], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
