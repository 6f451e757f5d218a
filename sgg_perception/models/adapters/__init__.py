"""Outside models, fitted to the model protocol."""
