#!/usr/bin/env bash
# Solves on every node of a SLURM job, and requeues the job until it is done. Arguments go to `sprouts solve`:
#
#     sbatch --nodes=8 --cpus-per-task=32 --mem=120G --time=1-00:00:00 slurm.sbatch 53
#
# SPROUTS            the command, installed at one path on every node (default: sprouts)
# SPROUTS_SNAPSHOT   the copy of the store on shared storage, which the job starts from if it exists
#                    (default: sprouts-JOB_ID.db, where the job was submitted)
# SPROUTS_SCRATCH    a local disk for the live store (default: $TMPDIR, else /tmp)
#
#SBATCH --job-name=sprouts
#SBATCH --ntasks-per-node=1
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
# Commands are substituted with backquotes. With the other form, Bash 5.2 can fail to parse a trap, and exit.

# The run stops this long before the time limit, or after three quarters of a short one, to take its last snapshot.
most_margin_seconds=300
# The job is given up after this many sittings in a row that save no work. Pre-empted ones do not count.
most_idle_sittings=3

say() { printf 'slurm.sbatch: %s\n' "$*" >&2; }
# Unlike a plain `sleep`, this ends at a signal.
pause() { sleep "$1" & wait $! || true; }
is_alive() { kill -0 "$@" 2>/dev/null; }
is_listening() { timeout 5 bash -c ": <>/dev/tcp/$head_ip/$port" 2>/dev/null; }
look_at_job() { job=`SLURM_TIME_FORMAT=%s scontrol show job "$SLURM_JOB_ID"`; }
expansions_in() { "$sprouts" status --db "$1" --json | awk -F '"expansions": ' '{ n += $2 } END { printf "%.0f", n }'; }
# The value of a field in what `scontrol` has printed, by default about the job.
field() { if [[ ${2-$job} =~ [[:space:]]$1\ ?=\ ?([^[:space:]]*) ]]; then echo "${BASH_REMATCH[1]}"; fi; }
is_preempted() { [[ `field PreemptTime` == [0-9]* ]]; }
# SLURM sends TERM to every process at once, but a stopping run still needs its workers. So only USR1 ends a node.
start_node() {
    (trap '' TERM && exec "$sprouts" node "$@" --num-cpus "${SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}" >/dev/null) &
}
on_other_nodes() {
    exec srun --quiet --nodes="$1" --ntasks="$1" --exclude="$head" --whole --cpu-bind=none --export=ALL "${@:2}"
}

is_near_the_limit() {
    local start end
    start=`field StartTime` end=`field EndTime`
    [[ $end == [0-9]* ]] && ((`date +%s` >= end - most_margin_seconds && `date +%s` >= end - (end - start) / 4))
}

# Whether the job should have another sitting. SLURM may have requeued it already, and a user may have cancelled it.
is_wanted() {
    until look_at_job; do pause 10; done
    if ((`field Restarts` >= sitting)); then return 0; fi
    [[ `field Requeue` == 1 ]] || return 1
    [[ `field JobState` == RUNNING || `field Reason` == TimeLimit ]] || is_preempted
}

# This ends the sitting: SLURM sends TERM to all its processes.
requeue() {
    ((`field Restarts` < sitting)) || return 0
    is_preempted || echo "$SLURM_JOB_ID $sitting $saved" >>"$requeues"
    say "requeuing the job, since $1"
    scontrol requeue "$SLURM_JOB_ID"
}

# Runs on another host, once the script on the first has died. Output went through that script, so this opens the log.
requeue_in_its_place() {
    [[ -w $log ]] && exec 2>>"$log"
    requeue "$1"
}

# Whether the job is ending because its script was killed outright. A cancelled job has neither of these reasons.
was_killed() { look_at_job && [[ `field ExitCode` == *:9 && `field Reason` =~ ^(JobLaunchFailure|RaisedSignal) ]]; }

# Runs on each other host. Ray ends a node that was out of reach for long, so it is started again.
keep_a_node() {
    local node='' seconds=2
    trap 'kill -USR1 $node 2>/dev/null; wait $node; exit' USR1
    trap 'trap "" TERM
        was_killed && [[ `field Requeue` == 1 ]] && requeue_in_its_place "its script was killed"
        while is_listening; do pause 1; done; kill -USR1 $$' TERM
    while pause "$seconds"; do
        if is_listening; then
            seconds=10
            is_alive "$node" || { start_node --address "$head_ip:$port" && node=$!; }
        # Under --no-kill, SLURM only takes a dead node out of the job, even the one that ran this script.
        elif look_at_job && ! scontrol show hostnames "`field NodeList`" | grep -qxF "$head"; then
            is_wanted && requeue_in_its_place "its first node, $head, has failed"
        fi
    done
}

finish() {
    local status=$? why=$stop
    set +e
    trap '' USR1 TERM
    # Status 75 with no stop means that Ray's head was lost, or that the run has reached its own time limit.
    if ((status == 75)) && { [[ -z $time_limit ]] || ! is_listening; }; then why=${why:-"Ray's head was lost"}; fi
    if ((status > 128)); then why=${why:-"the run was killed"}; fi
    # Busy nodes may be too slow to start their workers. Such a sitting has lost nothing, and the next may do better.
    if ((status == 1)) && [[ -d $scratch/db && `expansions_in "$scratch/db"` == "$saved" ]]; then
        why=${why:-"the run failed before it did any work"}
    fi
    if ((status == 0 || status == 2)) || { [[ $why ]] && ! is_wanted; }; then why=''; fi

    # After a failure, the live store may have work that the snapshot lacks.
    if [[ $why || $status =~ ^(0|2|75)$ || ! -d $scratch/db ]]; then
        # Under its own name, a reader such as `status` could put a new lock file in it while it is being removed.
        if [[ -d $scratch/db ]]; then mv "$scratch"/{db,spent}; fi
        rm -rf "$scratch"
    fi
    if [[ -d $scratch ]] && mv "$scratch"{,-kept}; then say "the live store is kept in $scratch-kept/db on $head"; fi
    # `srun` passes this signal on to the other nodes.
    kill -USR1 "${nodes[@]}" 2>/dev/null
    for _ in 1 2 3 4 5; do if is_alive "${nodes[@]}"; then pause 1; fi; done

    # The job may have been cancelled meanwhile.
    if [[ $why ]] && is_wanted; then requeue "$why"; else rm -f "$requeues"; fi
    if [[ -z $why ]] && ((status == 75)); then say "to go on, submit it again with SPROUTS_SNAPSHOT=${snapshot@Q}"; fi
    exit "$status"
}

sprouts=${SPROUTS:-sprouts} head=$SLURMD_NODENAME sitting=$((${SLURM_RESTART_COUNT:-0} + 1))
# A requeued job keeps its number.
snapshot=${SPROUTS_SNAPSHOT:-$SLURM_SUBMIT_DIR/sprouts-$SLURM_JOB_ID.db}
time_limit='' previous=''
for word in "$@"; do
    case $word in
        --time-limit | --time-limit=*) time_limit=given ;;
        --snapshot=*) snapshot=${word#*=} ;;
        --db | --db=* | --address | --address=*)
            say "leave out ${word%%=*}: the job has a Ray of its own, and keeps its store in the folder of --snapshot"
            exit 2 ;;
    esac
    if [[ $previous == --snapshot ]]; then snapshot=$word; fi
    previous=$word
done

# SLURM gives a job one core on each node unless it asks for more, and only a waiting job can ask.
host=`scontrol show node "$head"`
cpus=`field CPUEfctv "$host"` && cpus=${cpus:-`field CPUTot "$host"`}
if [[ -z ${SLURM_CPUS_PER_TASK-} ]] && ((sitting == 1 && SLURM_CPUS_ON_NODE < cpus)) &&
    ((SLURM_CPUS_ON_NODE <= `field ThreadsPerCore "$host"`)); then
    say "no --cpus-per-task was given, so the job is requeued to have all $cpus CPUs of each node"
    trap '' TERM
    scontrol requeue "$SLURM_JOB_ID" && exec scontrol update job "$SLURM_JOB_ID" MinCPUsNode="$cpus"
fi

# This file has a line for each requeue: the job, the sitting, and the expansions that were saved when that began.
requeues=${snapshot%/}.requeues saved=0
if [[ -e $snapshot ]]; then saved=`expansions_in "$snapshot"`; fi
if [[ -e $requeues ]] && ((`sort -u "$requeues" | grep -c "^$SLURM_JOB_ID .* $saved$"` >= most_idle_sittings)); then
    say "giving up, since $most_idle_sittings sittings in a row saved no work: see their errors, or give more --time"
    rm "$requeues"
    exit 1
fi
mkdir -p "`dirname "$requeues"`"
say "sitting $sitting begins with $saved expansions saved. To see how it is doing: sprouts status --db ${snapshot@Q}"

# A signal is only noted. TERM is the time limit, a pre-emption or `scancel`, and USR1 is a user's --signal.
ended='SLURM has ended this sitting' stop='' scratch='' nodes=()
# Jobs that share a node get different ports, above those that Ray reserves and below those that the system hands out.
head_ip=127.0.0.1 port=$((20000 + SLURM_JOB_ID % 10000))
trap 'stop=${stop:-it was sent USR1}' USR1
trap 'stop=$ended' TERM
trap finish EXIT

# A node that failed may still have the live store of an earlier sitting.
prefix=${SPROUTS_SCRATCH:-${TMPDIR:-/tmp}}/sprouts-$SLURM_JOB_ID-
if ((sitting > 1)); then srun --export=ALL --quiet bash -c 'rm -rf "$0"????' "$prefix" || true; fi

# `srun` hands the environment to every node, where other users cannot read it.
RAY_AUTH_TOKEN=`od -An -N32 -tx1 /dev/urandom | tr -d ' \n'`
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token

others=$((SLURM_JOB_NUM_NODES - 1))
if ((others)); then
    # Another node looks the name up, since a host's own name may resolve to a loopback address.
    head_name=`field NodeAddr "$host"`
    head_ip=`on_other_nodes 1 getent ahostsv4 "$head_name" | awk 'NR == 1 { print $1 }'` ||
        { stop=${stop:-another node could not look up $head} && exit 75; }
fi
while is_listening; do port=$((port + 1)); done

start_node --head --node-ip-address "$head_ip" --port "$port"
nodes+=($!)
if ((others)); then
    log=`readlink "/proc/$$/fd/2"`
    program="`declare -p sprouts head head_ip port sitting saved requeues log`; `declare -f`; keep_a_node"
    on_other_nodes "$others" --no-kill --wait=0 --kill-on-bad-exit=0 bash -c "$program" &
    nodes+=($!)
fi
until is_listening; do
    is_alive "${nodes[0]}" || stop=${stop:-Ray did not start}
    [[ -z $stop ]] || exit 75
    pause 1
done

scratch=`mktemp -d "${prefix}XXXX"`
"$sprouts" solve --address "$head_ip:$port" --db "$scratch/db" --snapshot "$snapshot" "$@" &
solver=$! next_look=0
while is_alive "$solver" && [[ -z $stop ]]; do
    if ((SECONDS >= next_look)); then
        next_look=$((SECONDS + 10))
        look_at_job || continue
        # A pre-emption with a time of grace signals only the job's steps, and not this script.
        if is_preempted; then stop=${stop:-it is being pre-empted}; fi
        if is_near_the_limit; then stop=${stop:-its time is nearly over}; fi
    fi
    pause 1
done

kill "$solver" 2>/dev/null || true
while is_alive "$solver" && [[ $stop != "$ended" ]]; do pause 1; done
if is_alive "$solver"; then
    # SLURM kills the job soon, so the last snapshot may be cut short. The next sitting then starts from the one before.
    trap '' TERM
    config=`scontrol show config | tr -s ' '`
    deadline=$((SECONDS + `field KillWait "$config"` - 5))
    if is_wanted; then requeue "$stop" || true; fi
    while is_alive "$solver" && ((SECONDS < deadline)); do pause 1; done
    kill -KILL "$solver" 2>/dev/null || true
fi
wait "$solver"
