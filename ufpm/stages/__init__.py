"""What workers run, and the values that they exchange. A stage is a function from blocks to blocks."""
