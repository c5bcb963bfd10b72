"""The analysis of Figure 1 of Gao et al. (2016), on a simulated cascade with a known trend.

The paper's T-cell data is not used. Here a signal passes from a to b to c: the first link peaks at
minute 1 and the second at minute 2, while the distribution of a drifts.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import arguments, save, show

import nntests as nt

options = arguments(__doc__, runs=30)
rng = np.random.default_rng(options.seed)
rows, parts = 100 if options.quick else 1500, []
for minute, first, second in ((0, 0.5, 0.2), (1, 3.0, 0.7), (2, 1.8, 2.2), (4, 1.0, 1.3)):
    a = rng.beta(1 + minute / 4, 1.5, rows)
    b = first * a + rng.normal(0, 0.4, rows)
    c = second * (b - b.mean()) / b.std() / 3 + rng.normal(0, 0.4, rows)
    parts.append(pd.DataFrame({"minute": minute, "a": a, "b": b, "c": c}))

size = {"repeats": 1, "fractions": 0.5, "n_jobs": 1} if options.quick else {"repeats": options.runs}
trend = nt.strength_trend(
    pd.concat(parts), [("a", "b"), ("b", "c")], by="minute", rng=options.seed, **size
)
show(trend.strengths)
show(trend.recovery)
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
trend.plot(axes[0])
trend.plot(axes[1], "recovery")
save(figure, __file__)
