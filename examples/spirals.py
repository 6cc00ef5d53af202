"""Separate two interleaved spirals by steering a controlled ODE with random vector fields.

Only the controls are trained. Writes spirals.png into the current folder.
"""

import matplotlib.pyplot as plt
import numpy as np

from hwres.theory.reaching import Fields, bracket_rank, gram, reach

FIELDS = Fields.draw(12, 3, scale=1.5)
LAYERS = 24
READOUT = [0, 0, 1]  # the plane is lifted into space, and the class is the height at the end


def spirals(count, turns, rng):
    angles, classes = rng.uniform(0.5, 0.5 + 2 * turns, count) * np.pi, np.resize([1, -1], count)
    radii = classes * angles / (2 * np.pi)
    return np.c_[radii * np.cos(angles), radii * np.sin(angles), np.zeros(count)], classes


def heights(points, controls):
    return FIELDS.evolve(points, controls)[-1] @ READOUT


def draw(points, classes, controls, title):
    figure, (plane, depth) = plt.subplots(1, 2, figsize=(10, 4.5), layout="constrained")
    x, y = np.meshgrid(*[np.linspace(-1.15, 1.15, 120) * np.abs(points).max()] * 2)
    surface = heights(np.c_[x.ravel(), y.ravel(), np.zeros(x.size)], controls).reshape(x.shape)
    plane.contourf(x, y, surface, [-np.inf, 0, np.inf], colors=["#dce8f5", "#fbe5d3"])
    for label, colour in ((-1, "C0"), (1, "C1")):
        plane.plot(*points[classes == label, :2].T, ".", color=colour)
        depth.plot(FIELDS.evolve(points[classes == label], controls) @ READOUT, color=colour, alpha=0.2)
    plane.set(title=title, aspect="equal")
    depth.set(title="Each point on the way to its target", xlabel="layer", ylabel="readout")
    figure.savefig("spirals.png", dpi=120)


def main(count=200, turns=1.25, steps=400):
    rng = np.random.default_rng(0)
    (points, classes), (new_points, new_classes) = spirals(count, turns, rng), spirals(2000, turns, rng)
    print(f"Brackets at 8 stacked points span {bracket_rank(FIELDS, points[:8], 2)} of 24 dimensions")

    start = np.zeros((LAYERS, len(FIELDS.shifts)))
    controls = reach(FIELDS, points, start, READOUT, classes, steps=steps, tolerance=0.05)
    least = np.linalg.eigvalsh(gram(FIELDS, points[:8], controls, READOUT))[0]
    accuracy = np.mean(np.sign(heights(new_points, controls)) == new_classes)
    print(f"Least eigenvalue of C(u) at those points: {least:.3g}")
    print(f"Largest miss of a target: {np.abs(heights(points, controls) - classes).max():.3f}")
    print(f"Accuracy on new points: {accuracy:.1%}")
    draw(points, classes, controls, f"{accuracy:.1%} of new points are right")
    return accuracy


if __name__ == "__main__":
    main()
