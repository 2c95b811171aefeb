"""The errors of registration's warps: on three standard samples, and on a battery of designs.

Run as ``python -m benchmarks.registration_accuracy [--peers] [--seed N]``. The peers take minutes.
"""

import argparse

import numpy as np

import fdabridge as fb
from benchmarks.cases.registration import PEERS
from tests.simulations import warp_error, warped
from tests.warped_designs import battery


def error(values, points, truth, method="auto"):
    return warp_error(
        fb.register(fb.FunctionalData(values, points), method).warps(points), truth, points
    )


def standard_samples(with_peers):
    for kind in ("peaks", "waves", "three"):
        for noise in (0, 0.08):
            sample = warped(kind, noise=noise)
            values, t = sample.values, sample.points
            errors = {m: error(values, t, sample.warps, m) for m in ("auto", "elastic")}
            if noise:
                values = fb.smooth(fb.FunctionalData(values, t), fb.BSpline((0, 1), 30)).data(t)
            for name, (_, run) in PEERS.items() if with_peers else ():
                errors[name] = warp_error(run(values, t), sample.warps, t)
            print(kind, noise, *(f"{name} {value:.4f}" for name, value in errors.items()), sep="  ")


def designs(seed):
    left, invented = {}, {}
    for design in battery(seed):
        t, values, truth = design.sample()
        found = error(values, t, truth)
        if design.warps == "none":
            invented[design] = found
        else:
            left[design] = found / warp_error(0 * truth + t, truth, t)
    for title, errors in [("Share of the misalignment left", left), ("Phase invented", invented)]:
        print(
            f"{title}, median, 90 % and worst:",
            np.quantile([*errors.values()], [0.5, 0.9, 1]).round(4),
        )
        for design in sorted(errors, key=errors.get)[-3:]:
            print(f"  {errors[design]:.4f} {design}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--seed", type=int, default=4, help="seeds 1 to 3 guided the method")
    options = parser.parse_args()
    standard_samples(options.peers)
    designs(options.seed)
