# shellcheck shell=sh
# What the tests' small trainers are made of. Each gets a level as $1 and its
# seed as $2. Marks go in a hidden folder, which all jobs use in place.

level=$1
seed=$2
attempt=$(basename "$(dirname "$ABLATE_DIR")" | cut -d- -f2)

emit() { printf '%s\n' "$1" >>"$ABLATE_EVENTS"; }

# point STEP [LOSS]
point() { emit "{\"step\": $1, \"metrics\": {\"loss\": ${2:-$attempt}}}"; }

# score F1 [SPLIT] [MORE FIELDS]
score() { emit "{\"split\": \"${2:-test}\", \"scores\": {\"f1\": $1}${3:+, $3}}"; }

mark() { echo "$level $seed" >>".marks/$1"; }

wait_for() { while [ ! -e ".marks/$1" ]; do sleep 0.05; done; }

# A cancelled job's worker could otherwise end before Slurm has been told.
linger_until() {
  last_mark=$1
  trap 'wait_for "$last_mark"; exit 143' TERM
}

save() {
  echo "$1" >"$ABLATE_DIR/step.new"
  mv "$ABLATE_DIR/step.new" "$ABLATE_DIR/step"
}

saved_step() { cat "$ABLATE_DIR/step" 2>/dev/null || echo 0; }

# train LAST_STEP SECONDS_A_STEP: resumes, and saves every fifth step.
train() {
  step=$(saved_step)
  while [ "$step" -lt "$1" ]; do
    step=$((step + 1))
    point "$step"
    [ $((step % 5)) -ne 0 ] || save "$step"
    sleep "$2"
  done
}

mark started
