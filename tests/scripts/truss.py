"""The deflection and the natural frequencies of a truss, by finite elements."""

import numpy as np

bays = 8
nodes = np.c_[np.repeat(np.arange(bays + 1.0), 2), np.tile([0.0, 1], bays + 1)]
count = len(nodes)
bars = np.r_[
    np.c_[: count - 1, 1:count],
    np.c_[: count - 2, 2:count],
]
spans = nodes[bars[:, 1]] - nodes[bars[:, 0]]
lengths = np.linalg.norm(spans, axis=1)
directions = np.hstack([spans, -spans]) / lengths[:, None]
elements = np.einsum("ei,ej,e->eij", directions, directions, 1e3 / lengths)
freedoms = (2 * bars[:, :, None] + np.arange(2)).reshape(-1, 4)
stiffness = np.zeros((2 * count, 2 * count))
np.add.at(stiffness, (freedoms[:, :, None], freedoms[:, None, :]), elements)

free = np.setdiff1d(np.arange(2 * count), [0, 1, 2, 3])
reduced = stiffness[np.ix_(free, free)]
load = np.zeros(len(free))
load[-1] = -1
deflection = np.insert(np.linalg.solve(reduced, load), 0, np.zeros(4))
results = deflection, np.sqrt(np.linalg.eigvalsh(reduced)[:4]), np.linalg.cond(reduced)
