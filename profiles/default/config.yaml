# Snakemake loads this by itself. Arguments on the command line override it.

# One missing file or failing learner leaves the rest to be built.
keep-going: true
# Every file is written whole or not at all, so redoing an interrupted job is always safe.
rerun-incomplete: true
# The workflow takes a lock of its own, which cannot go stale.
nolock: true
# A digest of each stage's source stands in for "code", which goes by file times.
rerun-triggers: [mtime, params, input]
# A data file that was touched or fetched again, but is the same, refits nothing.
max-checksum-file-size: 1GB
# The default scheduler starts a solver for every choice.
scheduler: greedy
# A `run:` block only hands its script to a worker, so it needs no Snakemake process of its own.
force-use-threads: true
cores: all
