"""What runs the networks: the device, the arithmetic and the kernels."""
