"""Training of the heads that read feature maps."""
