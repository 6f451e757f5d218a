"""The model of relations between regions."""
