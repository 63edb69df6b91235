#!/usr/bin/env bash
# Starts a one-node SLURM on loopback, runs an experiment and a tiny scoreboard through it with one
# fold per job, and checks that the scores are the same bytes as a local run's. Needs root,
# `make test`'s environment, and Debian's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
export PATH=$checkout/.venv/bin:$PATH:/usr/sbin
# SLURM listens on the address of the host's name.
getent ahostsv4 "$(hostname)" | grep -q '^127\.' || {
  echo "$(hostname) must resolve to a loopback address" >&2
  exit 1
}

state=$(mktemp -d)
chmod 755 "$state"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$state"' EXIT
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=loopback
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=43200
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=node Default=YES State=UP
EOF

# The executor clears SLURM_* from a job's environment, so each command is given the config anew.
mkdir "$state/bin"
for command in sbatch scancel scontrol sinfo squeue srun; do
  printf '#!/bin/sh\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v $command)" \
    >"$state/bin/$command"
done
chmod +x "$state"/bin/*
PATH=$state/bin:$PATH

wait_until() {
  for _ in $(seq 60); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.5
  done
  tail "$state"/*.log >&2
  return 1
}
node_is_idle() { [ "$(sinfo --noheader --format=%t)" = idle ]; }

mungekey --create --keyfile="$state/munge.key"
munged --foreground --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" >"$state/munge.log" 2>&1 &
wait_until test -S "$state/munge.socket"
slurmctld -D >"$state/slurmctld.log" 2>&1 &
slurmd -D -N node >"$state/slurmd.log" 2>&1 &
wait_until node_is_idle

for place in local cluster; do
  cp -r "$checkout/examples/orchard" "$state/$place"
  cp "$checkout/tests/cluster/config.yaml" "$state/$place"
done
(cd "$state/local" && mlregret run all scoreboard --configfile config.yaml)
(cd "$state/cluster" && mlregret run all scoreboard --workflow-profile slurm --slurm-no-account \
  --slurm-status-command squeue --slurm-init-seconds-before-status-checks 5 \
  --config folds_per_job=1 --configfile config.yaml)

completed=$(squeue --noheader --states=COMPLETED | wc -l)
[ "$completed" -gt 0 ] || { echo "SLURM ran no job" >&2; exit 1; }
for scores in scores scoreboard/scores; do
  diff -r "$state/local/results/$scores" "$state/cluster/results/$scores"
done
echo "$completed jobs ran under SLURM, and the scores are the same bytes as the local run's"
