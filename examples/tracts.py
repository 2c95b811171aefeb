"""Repeated curves: how much of a brain tract's profile belongs to the patient, and not the scan.

The data are DTI.RData of R's refund, collected at Johns Hopkins University and the Kennedy Krieger
Institute. They are not ours to ship: set FDABRIDGE_DATA to a folder that holds the file.
"""

import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import fdabridge as fb

path = Path(os.environ.get("FDABRIDGE_DATA", ""), "DTI.RData")
if not path.exists():
    print(f"Skipped: there is no {path}. It is in the data folder of R's refund.")
    raise SystemExit

table = fb.read_rdata(path)["DTI"]
patients = np.asarray(table["case"]) == 1
names = fb.Names("Position along the corpus callosum", "Fractional anisotropy", "Scan")
scans = fb.FunctionalData(np.asarray(table["cca"])[patients], np.linspace(0, 1, 93), names=names)

pca = fb.MultilevelFPCA(3).fit(scans, groups=np.asarray(table["ID"])[patients])
print(f"{len(scans)} scans of {len(pca.between_.scores)} patients with multiple sclerosis")
print(f"Between patients:\n{pca.between_}\nWithin patients:\n{pca.within_}")
print(f"Intraclass correlation: {pca.intraclass_correlation_:.2f}")

figure, axes = plt.subplots(1, 3, figsize=(13, 3.4), layout="constrained")
fb.plot.curves(pca.trajectories(level="subject"), ax=axes[0])
axes[0].set_title("Each patient's own profile")
fb.plot.components(pca, ax=axes[1:])
figure.savefig("tracts.png", dpi=100)
