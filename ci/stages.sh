# shellcheck shell=bash
# Logged stages and their summary table, for ci/gate and ci/fuzz. Source it after common.sh.

rows=()
failed_logs=()

# start_stages FOLDER: empties the folder's logs. Findings of earlier runs stay.
start_stages() {
  LOGS=$1/logs
  SUMMARY=$1/summary.txt
  export LOCKSTEP_FINDINGS=$PWD/$1/findings
  rm -rf "$LOGS" "$SUMMARY"
  mkdir -p "$LOGS" "$LOCKSTEP_FINDINGS"
}

# log_to FILE: keeps all of standard input, and shows a line of it every few seconds.
log_to() {
  local line name=${1##*/} next=$((SECONDS + 5))
  tee "$1" | while IFS= read -r line; do
    if ((SECONDS >= next)); then
      printf '    %s: %.100s\n' "${name%.log}" "$line" >&2
      next=$((SECONDS + 10))
    fi
  done
}

# limited SECONDS COMMAND...: a hang is a failure. 0 is no limit.
limited() { timeout --foreground --verbose --kill-after=10 "$@" </dev/null; }

is_count() { [[ $1 =~ ^[1-9][0-9]*$ ]]; }

# record STAGE STATUS SECONDS LOG [PROGRAMS [SCHEDULES [EXECUTIONS [NOTE]]]]
# A count is "-" where it does not apply. Any other that is not positive fails the stage, so that
# a stage which tried nothing cannot pass. Returns the verdict.
record() {
  local stage=$1 seconds=$3 log=$4 counts=("${5--}" "${6--}" "${7--}") note=${8-} verdict=ok index
  (($2 == 0)) || verdict=FAILED
  for index in "${!counts[@]}"; do
    if [[ ${counts[index]} != - ]] && ! is_count "${counts[index]}"; then
      counts[index]=${counts[index]:-missing}
      verdict=FAILED
    fi
  done
  rows+=("$(table_row "$stage" "$verdict" "${counts[@]}" "$seconds" "$note")")
  [[ $verdict == ok ]] && return
  failed_logs+=("$log")
  say "FAILED: $stage; the whole log is $log"
  return 1
}

# For a stage whose build has failed.
not_run() { rows+=("$(table_row "$1" "not run" "" "" "" "" "")"); }

table_row() { printf '%-26s %-8s %9s %10s %11s %8s  %s\n' "$@" | sed 's/ *$//'; }

# excerpt LOG PATTERN: the log from the first match on, or else its end.
excerpt() {
  local text
  text=$(sed -En "/$2/,\$p" "$1")
  [[ -n $text ]] || text=$(tail -n 30 "$1")
  abridge <<<"$text"
}

# Keeps the start of a long report, which has the cause, and its end, which has the replay command.
abridge() {
  awk '{ lines[NR] = $0 }
       END {
         for (i = 1; i <= NR; ++i) {
           if (i <= 90 || i > NR - 30) print "    " lines[i]
           else if (i == 91) print "    [... " NR - 120 " lines ...]"
         }
       }' >&2
}

show_replay() { printf '    Replay: %s\n' "${*@Q}" | sed -E "s,'([[:alnum:]_./=-]+)',\\1,g" >&2; }

# build_stage NAME PRESET TARGET...
build_stage() {
  local name=$1 log=$LOGS/build-$1.log start=$SECONDS status=0
  shift
  say "Building $name ($1 preset)"
  build_preset "$@" 2>&1 | log_to "$log" || status=$?
  record "build $name" "$status" $((SECONDS - start)) "$log" && return
  excerpt "$log" '^FAILED: |CMake Error'
  show_replay ci/build "$@"
  return 1
}

# Prints the table and returns the verdict of the whole run.
finish_stages() {
  local verdict=ok
  ((${#failed_logs[@]} == 0)) || verdict=FAILED
  {
    echo
    table_row Stage Verdict Programs Schedules Executions Seconds ""
    printf '%s\n' "${rows[@]}"
    table_row all "$verdict" "" "" "" "$SECONDS" ""
    if [[ $verdict != ok ]]; then
      printf 'Log: %s\n' "${failed_logs[@]}"
      echo "Findings: ${LOCKSTEP_FINDINGS#"$PWD"/}/"
    fi
  } | tee "$SUMMARY"
  [[ $verdict == ok ]]
}
