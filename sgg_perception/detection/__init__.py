"""From a model's regions to objects: inference, confidence, filters and one node for each."""
