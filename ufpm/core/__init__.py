"""Plain values that every layer shares: rows, labels, the F-list, tries, goals and limits."""
