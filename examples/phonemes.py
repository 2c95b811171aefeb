"""Phonemes: how smooth a component should be, and robust summaries of each sound."""

import matplotlib.pyplot as plt
import numpy as np

import fdabridge as fb

phonemes = fb.datasets.load_phoneme()
raw, sounds = phonemes.log_periodogram[phonemes.train], phonemes.phoneme[phonemes.train]
basis = fb.BSpline(raw.space.domain, n_basis=60)
in_basis = fb.smooth(raw, basis, lam=0).data

figure = plt.figure(figsize=(13, 6.5), layout="constrained")
top, bottom = figure.subfigures(2, 1)
on_grid, on_basis, search, contest = top.subplots(1, 4)
for ax, curves, title in [
    (on_grid, raw, "PC1 on the grid"),
    (on_basis, in_basis, "PC1 in 60 splines"),
]:
    firsts = [fb.FPCA(1, lam=lam).fit(curves).components_ for lam in (0, 1e2, 1e4, 1e6)]
    labelled = fb.concatenate(firsts).replace(
        labels=["λ = 0", "λ = 1e2", "λ = 1e4", "λ = 1e6"],
        names=fb.Names(raw.names.argument, "Component"),
    )
    fb.plot.curves(labelled, ax=ax).set_title(title)

penalised = fb.FPCA(3, lam="loo").fit(raw)
fb.plot.lambda_search(penalised, ax=search).set_title("Three components")
smoothed_first = fb.FPCA(3).fit(fb.smooth(raw, basis).data)
print(f"Leave-one-out chose lambda {penalised.lam_:.3g}")
for pca, label, dashes in [(penalised, "penalised", "-"), (smoothed_first, "smoothed first", "--")]:
    third = pca.components_[2]
    third = third * np.sign(third.inner(penalised.components_[2]).item())
    fb.plot.curves(third, label=label, linestyle=dashes, ax=contest).set(
        title="PC3", ylabel="Component"
    )

for ax, sound in zip(bottom.subplots(1, 5, sharey=True), np.unique(sounds), strict=True):
    own = raw[sounds == sound]
    fb.plot.curves(fb.median(own), label="depth median", color="0.65", linewidth=0.8, ax=ax)
    fb.plot.curves(own.mean(), label="mean", color="black", linewidth=1, ax=ax)
    for trim, colour in [(0.25, "#0072B2"), (0.6, "#D55E00")]:
        fb.plot.curves(
            fb.trimmed_mean(own, trim),
            label=f"trimmed {trim:.0%}",
            color=colour,
            linewidth=1,
            ax=ax,
        )
    ax.set_title(sound)
    ax.label_outer()
    if sound != "sh":
        ax.get_legend().remove()
figure.savefig("phonemes.png", dpi=100)
