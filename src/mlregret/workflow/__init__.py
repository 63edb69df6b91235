"""What the Snakemake rules need: paths, digests, workers and progress."""
