"""All guessing. It gives a `ReadingPlan`, or advice where a file can be read in several ways."""
