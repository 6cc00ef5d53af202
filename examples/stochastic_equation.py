"""Learn dY = 2 (1 - Y) dt + 0.4 cos(Y) dW1 + 0.3 Y dW2 from one path, and predict it on new noise.

The model is a randomized signature with a linear readout, in fixed point. Writes stochastic_equation.png
into the current folder.
"""

import matplotlib.pyplot as plt
import numpy as np

from hwres.theory import learn_equation


def trajectory(steps, seed):
    """Two Brownian motions on [0, 1], and the solution by the Euler-Maruyama scheme."""
    noise, y, solution = np.random.default_rng(seed).normal(0, steps**-0.5, (steps, 2)), 0.5, []
    for first, second in noise:
        y += 2 * (1 - y) / steps + 0.4 * np.cos(y) * first + 0.3 * y * second
        solution.append(y)
    return noise.cumsum(axis=0), np.array(solution)


def main(steps=1000, units=48, new_paths=50):
    (control, solution), *others = (trajectory(steps, seed) for seed in range(1 + new_paths))
    controls, solutions = map(list, zip(*others, strict=True))
    plain = learn_equation(control, solution, units=units, replays=0)
    model = learn_equation(control, solution, units=units)
    errors = [learned.score(controls, solutions).nmse for learned in (plain, model)]
    print(f"NMSE on {new_paths} new paths: {errors[0]:.2g} by plain regression, {errors[1]:.2g} with replays")

    figure, (seen, unseen) = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    times = np.arange(1, steps + 1) / steps
    for axes, paths in ((seen, [(control, solution)]), (unseen, others[:4])):
        for noise, truth in paths:
            lines = axes.plot(times, truth, color="0.75", linewidth=3)
            lines += axes.plot(times, model.run(noise), linewidth=0.8)
    seen.set(title="The one path that was seen", xlabel="t", ylabel="Y")
    unseen.set(title=f"New noise: NMSE {errors[1]:.2g}", xlabel="t")
    seen.legend(lines, ["equation", "model"])
    figure.savefig("stochastic_equation.png", dpi=120)
    return errors


if __name__ == "__main__":
    main()
