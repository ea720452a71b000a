"""The four miners, their scikit-learn estimators and the stream miner."""
