# Functions with which .ci/run runs its steps, one after another or side by side. A step that fails
# ends the run with its exit status. $scratch is a folder that lasts as long as the run.

scratch=$(mktemp -d)
declare -A running=() # the process of each background step, by the step's title

clean_up() {
    for process in "${running[@]}"; do
        kill -- "-$process" 2>/dev/null || true
    done
    wait
    rm -rf "$scratch"
}
trap clean_up EXIT

# step TITLE COMMAND... runs the command in a subshell, and prints the time that it took.
step() {
    echo "== $1"
    local TIMEFORMAT="== $1: %0R s, with %0U + %0S s of CPU"
    time ("${@:2}")
}

# start TITLE COMMAND... runs a step in the background, and keeps its output for `finish`.
start() {
    # Job control gives the step a process group to stop it by. Without job control the step would
    # also ignore SIGINT, which the tests of Ctrl-C send.
    set -m
    step "$@" </dev/null >"$scratch/$1.log" 2>&1 &
    running[$1]=$!
    set +m
}

# start_when_idle TITLE COMMAND... is `start` at the lowest priority.
start_when_idle() {
    start "$1" at_lowest_priority "${@:2}"
}

at_lowest_priority() {
    renice -n 19 -p "$BASHPID" >/dev/null
    "$@"
}

# finish TITLE waits for a background step, prints its output, and returns its exit status.
finish() {
    local status=0
    wait "${running[$1]}" || status=$?
    unset 'running[$1]'
    cat "$scratch/$1.log"
    return "$status"
}
