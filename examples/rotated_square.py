"""Figure 3 of Pérez-Cruz (2008): a rotated square is dependent but uncorrelated."""

import matplotlib.pyplot as plt
import numpy as np
from common import arguments, save, show

import nntests as nt

quick = arguments(__doc__).quick
tests = {f"MI, k = {k}": nt.MI(k) for k in (1, "sqrt", "half")}
tests |= {"HSIC": nt.HSIC(), "default": "auto"}
square = nt.scenarios()["rotated square"].at(n=100, effect=np.pi / 8)
grids = {"effect": np.linspace(0, np.pi / 4, 5), "n": [25, 50, 100, 200, 400]}
size = {"runs": 2, "n_jobs": 1} if quick else {"runs": 300}

figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
for (setting, values), ax in zip(grids.items(), axes, strict=True):
    table = nt.power(tests, square, **{setting: values}, **size, n_resamples=199, rng=0)
    show(table.pivot_table("power", setting, "test", sort=False))
    table.plot(ax)
axes[0].set(xlabel="angle θ", title="n = 100")
axes[1].set(title="θ = π/8")
save(figure, __file__)
