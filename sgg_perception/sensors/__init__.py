"""What a camera sends, turned into a `Frame` that can be trusted."""
