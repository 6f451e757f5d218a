"""The graph and the world in the messages of other packages, for the node and for bags alike."""
