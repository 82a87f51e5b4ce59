"""The parts of `ranker`, in the order in which docs/methods.md explains them.

whitening -> prediction -> models -> features -> network; fitting runs them on one training fold.
"""
