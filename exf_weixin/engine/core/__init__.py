"""What the parts of the engine share: transactions, the settings and the way out."""
