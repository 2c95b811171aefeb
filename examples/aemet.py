"""Spanish temperatures: two components, and five climates among the stations."""

import matplotlib.pyplot as plt
from sklearn.cluster import KMeans

import fdabridge as fb
from fdabridge.plot.style import MARKERS, PALETTE

aemet = fb.datasets.load_aemet()
rough = fb.DifferentialOperator.harmonic(period=365)
curves = fb.smooth(aemet.temperature, fb.Fourier((0, 365), 21), penalty=rough).data
pca = fb.FPCA(2)
clusters = KMeans(5, n_init=10, random_state=0).fit_predict(pca.fit_transform(curves))
print(pca.decomposition_)

layout = [["components", "first", "second"], ["scores", "map", "map"]]
figure, axes = plt.subplot_mosaic(
    layout, figsize=(12, 7.5), height_ratios=[2, 3], layout="constrained"
)
fb.plot.components(pca, ax=axes["components"])
fb.plot.modes(pca, ax=[axes["first"], axes["second"]])
fb.plot.scores(pca, clusters + 1, labels=False, ax=axes["scores"])
for cluster, places in aemet.coordinates.groupby(clusters):
    axes["map"].scatter(
        places.longitude, places.latitude, c=PALETTE[cluster], marker=MARKERS[cluster]
    )
axes["map"].annotate("Canary Islands", (-16, 29.5), ha="center")
axes["map"].set(
    xlabel="Longitude", ylabel="Latitude", title="The stations, by cluster", aspect=1.25
)
figure.savefig("aemet.png", dpi=100)
