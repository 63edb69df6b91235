# Use with --workflow-profile slurm. Only the fits are submitted; all other rules are local.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60

# As in the default profile, which this one replaces.
keep-going: true
rerun-incomplete: true
nolock: true
rerun-triggers: [mtime, params, input]
max-checksum-file-size: 1GB
scheduler: greedy
force-use-threads: true
