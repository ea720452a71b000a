"""The four miners. They need no scikit-learn, whose import takes longer than most commands do."""
