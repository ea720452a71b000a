"""The scikit-learn estimators. Each holds parameters and fitted state, and leaves the mining to a miner."""
