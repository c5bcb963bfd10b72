"""Runs causal-learn's PC on the data of Sachs et al. (2005), and scores the edges that it finds."""

import time

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from common import arguments, show

from nntests.adapters.causal_learn import NNTESTS

options = arguments(__doc__, data=True)
cells = pd.read_csv(options.data / "sachs" / "sachs.csv", index_col="condition")
# The two conditions in which no protein of the network is perturbed.
cells = np.log(cells.loc[["cd3cd28", "cd3cd28icam2"]]).sample(frac=1, random_state=0)
if options.quick:
    cells = cells.iloc[:200, :5]
network = pd.read_csv(options.data / "sachs" / "network_20_edges.csv")
reference = {frozenset(edge) for edge in network.to_numpy() if set(edge) <= set(cells)}

scores = {}
for test in (NNTESTS, "fisherz"):
    start = time.perf_counter()
    graph = pc(cells.to_numpy(), alpha=0.01, indep_test=test, show_progress=False).G.graph
    edges = {frozenset(cells.columns[pair]) for pair in np.argwhere(graph)}
    scores[test] = {
        "edges": len(edges),
        "in the reference": len(edges & reference),
        "precision": len(edges & reference) / len(edges),
        "recall": len(edges & reference) / len(reference),
        "seconds": time.perf_counter() - start,
    }
print(f"{len(cells)} cells; {len(reference)} reference edges, whatever their direction")
show(pd.DataFrame.from_dict(scores, orient="index"))
