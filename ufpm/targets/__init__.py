"""What drives a target: conditions on a table, subgroups, and a classifier of rules. They need no scikit-learn."""
