"""The pipeline run over files and bags, with its outputs."""
