"""The analysis of Figure 1 of Gao et al. (2016), on the conditions of Sachs et al. (2005).

The paper's own T-cell data is not used, so the order to recover is that of the full data.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import arguments, save, show

import nntests as nt

options = arguments(__doc__, data=True, runs=30)
cells = pd.read_csv(options.data / "sachs" / "sachs.csv", index_col="condition")
# This condition's raf and mek are copies of another's.
cells = np.log(cells.drop(index="cd3cd28+ly")).reset_index()

size = {"repeats": 1, "fractions": 0.1, "n_jobs": 1} if options.quick else {"repeats": options.runs}
trend = nt.strength_trend(cells, [("raf", "mek")], by="condition", rng=options.seed, **size)
show(trend.strengths)
show(trend.recovery)
figure, axes = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
trend.plot(axes[0])
trend.plot(axes[1], "recovery")
save(figure, __file__)
