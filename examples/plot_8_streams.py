"""
A pattern that appears and fades
================================

A ``StreamMiner`` is exact after every batch. Its three models remember a passing pattern for different lengths of time.
"""

# %%
# Each day brings 500 visits to a clinic, with the probability of each symptom. From day 10 to day 19, an outbreak gives
# a third of the patients both a fever and a rash.
import numpy as np
from matplotlib import pyplot as plt

import ufpm

rng = np.random.default_rng(0)
symptoms = ["fever", "rash", "cough", "headache"]
days = range(40)
outbreak = range(10, 20)


def visits(day):
    batch = []
    for _ in range(500):
        present = {symptom for symptom in symptoms if rng.random() < 0.15}
        if day in outbreak and rng.random() < 1 / 3:
            present |= {"fever", "rash"}
        batch.append({symptom: rng.uniform(0.7, 1) for symptom in sorted(present)})
    return batch


batches = [visits(day) for day in days]

# %%
# A window forgets a batch all at once, fading forgets it by degrees, and a landmark never does. A line is drawn on the
# days when the pair is frequent.
miner = ufpm.UFGrowth(min_support=0.05)
streams = {
    "sliding window of 5 days": ufpm.StreamMiner(miner, window=5),
    "time fading, 0.85 a day": ufpm.StreamMiner(miner, decay=0.85),
    "landmark": ufpm.StreamMiner(miner),
}
figure, ax = plt.subplots(figsize=(7, 3.6), layout="constrained")
for name, stream in streams.items():
    supports = []
    for batch in batches:
        itemsets = stream.partial_fit(batch).itemsets_
        supports.append(itemsets.to_dict().get(frozenset(["fever", "rash"]), np.nan) / itemsets.total_weight)
    ax.plot(days, supports, ".-", label=name)

ax.axvspan(outbreak[0] - 0.5, outbreak[-1] + 0.5, color="#f0f0f0", label="outbreak")
ax.axhline(miner.min_support, color="black", linestyle=":", label="min_support")
ax.set(xlabel="day", ylabel="support of {fever, rash}", xlim=(0, days[-1]), ylim=0)
legend = ax.legend()
