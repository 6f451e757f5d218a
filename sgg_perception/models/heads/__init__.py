"""Small networks and pooling that read the backbones' feature maps."""
