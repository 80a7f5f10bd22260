#!/usr/bin/env bash
# Solves on every node of a SLURM job, and requeues the job until it is done. Arguments go to `sprouts solve`:
#
#     sbatch --nodes=8 --cpus-per-task=32 --mem=120G --time=1-00:00:00 scripts/slurm.sbatch 53
#
# SPROUTS            the command, installed at one path on every node (default: sprouts)
# SPROUTS_SNAPSHOT   the copy of the store on shared storage (default: sprouts-snapshot.db, where the job was submitted)
# SPROUTS_SCRATCH    a local disk for the live store (default: $TMPDIR, else /tmp)
#
#SBATCH --job-name=sprouts
#SBATCH --ntasks-per-node=1
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
# The warning must leave time for the last snapshot, which copies the whole store.
#SBATCH --signal=B:USR1@300
set -euo pipefail

sprouts=${SPROUTS:-sprouts}
snapshot=${SPROUTS_SNAPSHOT:-$SLURM_SUBMIT_DIR/sprouts-snapshot.db}
cpus=${SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}
megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus))}
memory=()
# The rest is for Ray, the coordinator and the store's page cache.
if ((megabytes > 0)); then memory=(--memory "$((megabytes > 4096 ? (megabytes - 1536) * 4 / 5 : megabytes / 4))M"); fi

# `srun` hands the environment to every node, where other users cannot read it.
RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token

head_ip=$(scontrol show node "$SLURMD_NODENAME" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
head_ip=$(getent ahostsv4 "$head_ip" | awk 'NR == 1 { print $1 }')
# Jobs that share a node get different ports, below those of Ray's workers.
port=$((7000 + SLURM_JOB_ID % 3000))
scratch=$(mktemp -d "${SPROUTS_SCRATCH:-${TMPDIR:-/tmp}}/sprouts-$SLURM_JOB_ID-XXXX")
# Ray's sockets need a short path.
ray_folder=$(mktemp -d /tmp/sprouts-XXXXXX)

nodes=() solver='' warned=''
clear_up() {
    kill "${nodes[@]}" 2>/dev/null || true
    wait
    rm -rf "$ray_folder"
}
trap clear_up EXIT
trap 'warned=1; kill -USR1 "$solver" 2>/dev/null || true' USR1
trap 'kill -TERM "$solver" 2>/dev/null || exit 75' TERM

"$sprouts" node --head --node-ip-address "$head_ip" --port "$port" --num-cpus "$cpus" --temp-dir "$ray_folder" >/dev/null &
nodes+=($!)
until [[ -S $ray_folder/session_latest/sockets/raylet ]]; do
    kill -0 "${nodes[0]}"
    sleep 1 || true
done

if ((SLURM_JOB_NUM_NODES > 1)); then
    others=$((SLURM_JOB_NUM_NODES - 1))
    # Ray ends a node that was out of reach for long, so each is started again.
    srun --nodes="$others" --ntasks="$others" --cpus-per-task="$cpus" --exclude="$SLURMD_NODENAME" --no-kill --wait=0 \
        --kill-on-bad-exit=0 --export=ALL --quiet bash -c 'while true; do "$@" >/dev/null; sleep 10; done' node \
        "$sprouts" node --address "$head_ip:$port" --num-cpus "$cpus" &
    nodes+=($!)
fi

"$sprouts" solve --address "$head_ip:$port" --db "$scratch/db" --snapshot "$snapshot" "${memory[@]}" "$@" &
solver=$!
# A signal ends `wait` early.
while kill -0 "$solver" 2>/dev/null; do wait "$solver" || true; done
status=0
wait "$solver" || status=$?

# After a failure, the live store may have work that the snapshot lacks.
if ((status == 0 || status == 2 || status == 75)); then rm -rf "$scratch"; else echo "the live store is kept in $scratch" >&2; fi
if ((status == 75)) && [[ $warned ]]; then
    clear_up
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
