"""Figure 1 of Pérez-Cruz (2008): the divergence of a uniform cube from a standard normal."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import arguments, save, show

import nntests as nt

options = arguments(__doc__, runs=50)
sizes, runs = ([30, 100], 3) if options.quick else ([30, 100, 300, 1000, 3000], options.runs)
rng, summaries = np.random.default_rng(options.seed), {}
figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")

for d, ax in zip((1, 5), axes, strict=True):
    records = []
    for n in np.repeat(sizes, runs):
        x, y = rng.random((n, d)), rng.normal(size=(n, d))
        records += [(n, k, nt.kl_divergence(x, y, k=k, scale=False)) for k in (1, "sqrt", "half")]
    table = pd.DataFrame(records, columns=["n", "k", "estimate"])
    summary = table.groupby(["k", "n"], sort=False)["estimate"].agg(["mean", "std"])
    truth = d * (np.log(2 * np.pi) / 2 + 1 / 6)
    print(f"d = {d}, true divergence {truth:.3f}")
    show(summary.unstack("k"))
    summaries[d] = summary.assign(truth=truth)
    for k, part in summary.groupby("k", sort=False):
        ax.semilogx(sizes, part["mean"], marker="o", label=f"k = {k}")
        ax.fill_between(sizes, part["mean"] - part["std"], part["mean"] + part["std"], alpha=0.2)
    ax.axhline(truth, color="black", linestyle="--", label="truth")
    ax.set(title=f"d = {d}", xlabel="rows in each sample", ylabel="nats, mean ± sd")

axes[0].legend()
save(figure, __file__)
