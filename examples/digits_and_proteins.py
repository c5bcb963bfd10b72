"""Tells MNIST twos from threes in 784 dimensions, and finds two proteins dependent."""

import numpy as np
import pandas as pd
from common import arguments

import nntests as nt

data = arguments(__doc__, data=True).data

mnist = np.load(data / "mnist" / "mnist_2_3.npz")
pixels = mnist["images"].reshape(-1, 784)
twos, threes = pixels[mnist["labels"] == 2], pixels[mnist["labels"] == 3]
halves = np.split(np.random.default_rng(0).permutation(twos), 2)
for title, samples in {
    "500 twos against 500 threes": (twos, threes),
    "10 twos against 10 threes": (twos[:10], threes[:10]),
    "250 twos against 250 other twos": halves,
}.items():
    print(f"{title}:\n{nt.two_sample_test(*samples, rng=0)}\n")

cells = pd.read_csv(data / "sachs" / "sachs.csv").query("condition == 'cd3cd28'")
print(nt.independence_test(cells.raf, cells.mek, rng=0))
print(f"Their mutual information is {nt.mutual_information(cells.raf, cells.mek):.2f} nats.")
