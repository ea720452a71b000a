"""What a fit tells of itself as it runs: events, and the report, the bar and the log that listen to them."""
