"""Figure 2 of Pérez-Cruz (2008): MNIST threes against twos, from a few images of each."""

import matplotlib.pyplot as plt
import numpy as np
from common import arguments, save, show

import nntests as nt

options = arguments(__doc__, data=True, runs=200)
mnist = np.load(options.data / "mnist" / "mnist_2_3.npz")
twos, threes = (mnist["images"][mnist["labels"] == digit].reshape(-1, 784) for digit in (2, 3))


def draw(n, rng):
    return rng.choice(threes, n, replace=False), rng.choice(twos, n, replace=False)


def on_raw_pixels(statistic):
    def test(x, y, rng):
        return nt.two_sample_test(x, y, statistic=statistic, scale=False, n_resamples=299, rng=rng)

    return test


statistics = {f"KL, k = {k}": nt.KL(k) for k in (1, "sqrt", "half")}
statistics |= {"MMD": nt.MMD(), "default": "auto"}
table = nt.power(
    {name: on_raw_pixels(statistic) for name, statistic in statistics.items()},
    nt.Scenario(draw, "two-sample", "threes against twos"),
    n=[5, 10] if options.quick else [5, 7, 10, 15],
    runs=2 if options.quick else options.runs,
    rng=options.seed,
    n_jobs=1,
)
print("Share of differences missed at level 0.05")
show(1 - table.pivot_table("power", "n", "test", sort=False))
figure, ax = plt.subplots(figsize=(6, 3.8), layout="constrained")
table.plot(ax).set(xlabel="images in each sample", ylim=(0.6, 1.01))
save(figure, __file__)
