"""Berkeley growth: components on the grid and in a basis, and telling boys from girls."""

import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

import fdabridge as fb

growth = fb.datasets.load_growth()
smoother = fb.Smoother(fb.BSpline((1, 18), n_basis=12))
model = make_pipeline(smoother, fb.FPCA(2), LogisticRegression())
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0)
accuracy = cross_val_score(model, growth.height, growth.sex, cv=folds).mean()
print(f"Cross-validated accuracy: {accuracy:.1%}")

_, in_basis, classifier = model.fit(growth.height, growth.sex)
on_grid = fb.FPCA(2).fit(growth.height)

layout = [["grid", "basis", "scores"], ["first", "second", "scores"]]
figure, axes = plt.subplot_mosaic(
    layout, figsize=(12, 6), width_ratios=[2, 2, 3], layout="constrained"
)
fb.plot.components(on_grid, ax=axes["grid"]).set_title("On the grid")
fb.plot.components(in_basis, ax=axes["basis"]).set_title("In 12 cubic splines")
fb.plot.modes(in_basis, ax=[axes["first"], axes["second"]])

ax = fb.plot.scores(in_basis, growth.sex, ax=axes["scores"])
(across, up), offset = classifier.coef_[0], classifier.intercept_[0]
ax.axline((0, -offset / up), slope=-across / up, color="black", linewidth=1)
ax.set_title(f"Logistic regression: {accuracy:.0%} right, cross-validated")
figure.savefig("growth.png", dpi=100)
