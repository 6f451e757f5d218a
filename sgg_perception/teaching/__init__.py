"""Objects that the user names: the store, its examples, and matching."""
