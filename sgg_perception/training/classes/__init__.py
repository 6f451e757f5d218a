"""What `sgg train classes` does: heads and names for a user's labelled pictures."""
