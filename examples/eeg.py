"""Components on a real cortex, from 300 EEG electrodes. Needs: pip install nilearn mne

The surfaces ship with nilearn, and mne computes the lead field, so nothing is downloaded.
"""

import mne
import numpy as np
from nilearn.datasets import load_fsaverage

import fdabridge as fb


def cortex_and_lead_field():
    """Return both hemispheres of fsaverage5, in metres, and their 300 x 20,484 lead field."""
    left, right = load_fsaverage("fsaverage5")["white_matter"].parts.values()
    vertices = np.vstack([left.coordinates, right.coordinates]) / 1000
    mesh = fb.Mesh(vertices, np.vstack([left.faces, right.faces + left.n_vertices]))

    montage = mne.channels.make_standard_montage("fsaverage_1005")
    info = mne.create_info(montage.ch_names[:300], 100.0, "eeg").set_montage(montage)
    sources = mne.transforms.apply_trans(mne.channels.compute_native_head_t(montage), vertices)
    head = mne.make_sphere_model("auto", "auto", info)
    # The model's brain is a ball, so the cortex is shrunk until it fits inside.
    offsets = sources - head["r0"]
    sources = (
        head["r0"]
        + offsets * 0.97 * head["layers"][0]["rad"] / np.linalg.norm(offsets, axis=1).max()
    )

    corners, normals = sources[mesh.triangles], np.zeros(sources.shape)
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    np.add.at(normals, mesh.triangles, faces[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    space = mne.setup_volume_source_space(pos={"rr": sources, "nn": normals})
    solution = mne.make_forward_solution(info, None, space, head, meg=False)
    gains = solution["sol"]["data"].reshape(300, -1, 3)
    return mesh, np.vecdot(gains, normals) * mesh.areas


if __name__ == "__main__":
    mne.set_log_level("ERROR")
    mesh, lead_field = cortex_and_lead_field()

    # Three patterns of activity, each a contrast between two patches of one hemisphere.
    rng = np.random.default_rng(0)
    centres = [
        [(-45, -5, 45), (-30, -85, 10)],
        [(45, -35, 45), (30, 50, 10)],
        [(-25, 45, 25), (-55, -35, 0)],
    ]
    distances = np.linalg.norm(1000 * mesh.vertices - np.array(centres)[:, :, None], axis=3)
    patches = np.exp(-((distances / 22) ** 2))
    patches /= (patches @ mesh.areas)[:, :, None]
    patterns = fb.FunctionalData(patches[:, 0] - patches[:, 1], mesh)
    patterns = patterns / patterns.norm()
    signals = rng.normal(size=(100, 3)) * [4, 2, 1] @ patterns.coefs @ lead_field.T
    signals += rng.normal(0, 0.1 * signals.std(), signals.shape)

    pca = fb.MeshFPCA(mesh, 3, forward=lead_field).fit(signals)
    print(pca.decomposition_)
    print("Means held at zero:", pca.zero_mean_)
    print(
        "Correlations with the true patterns:",
        np.abs(pca.components_.inner(patterns)).max(axis=0).round(2),
    )
    fb.plot.surface(pca, view="top")[0].figure.savefig("eeg.png", dpi=110)
