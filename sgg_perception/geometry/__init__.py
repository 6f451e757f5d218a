"""Relations and positions that follow from boxes and depth."""
