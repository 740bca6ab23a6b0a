"""The global alignment kernel: what sigma and the band do, and an SVM that uses it.

It writes gak_kernels.png to the current folder, and needs matplotlib.
"""

import matplotlib.pyplot as plt
import numpy as np

from tsrust import GAKClassifier, gak_matrix, gak_sigma
from tsrust.datasets import make_cbf

X_train, y_train = make_cbf(45, 64, random_state=0)
X_test, y_test = make_cbf(150, 64, random_state=1)
suggested = gak_sigma(X_train)
sigmas, bands = [suggested / 4, suggested, suggested * 4], [0, 20, 4]
print(f"suggested sigma: {suggested:.1f}")

# With the cases sorted by class, a useful kernel has three bright blocks. A small sigma makes each
# series similar only to itself, and a large one makes all alike. A narrow band limits the shifts.
by_class = X_train[np.argsort(y_train)]
figure, grid = plt.subplots(3, 3, figsize=(8, 7), layout="constrained")
print("sigma  band  mean kernel  accuracy")
for row, band in zip(grid, bands, strict=True):
    for ax, sigma in zip(row, sigmas, strict=True):
        kernel = gak_matrix(by_class, sigma=sigma, triangular=band, taper=True)
        image = ax.imshow(kernel, vmin=0, vmax=1)
        ax.set(title=f"sigma {sigma:.0f}, band {band or 'none'}", xticks=[], yticks=[])
        model = GAKClassifier(sigma=sigma, triangular=band).fit(X_train, y_train)
        accuracy = model.score(X_test, y_test)
        print(f"{sigma:>5.1f}{band or 'none':>6}{kernel.mean():>13.3f}{accuracy:>10.3f}")
figure.colorbar(image, ax=grid, label="normalised kernel")
figure.savefig("gak_kernels.png")

# Left to itself, the classifier chooses sigma and C without looking at the test cases.
best = GAKClassifier().fit(X_train, y_train)
print(f"chosen: C={best.C_:g}, sigma={best.sigma_:.1f}")
print(f"accuracy {best.score(X_test, y_test):.3f}, with {len(best.support_)} support series")
