"""Pretrained networks, which turn pixels into feature maps."""
