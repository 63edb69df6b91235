"""What the Snakemake rules need: paths, digests, resources and failure notes."""
