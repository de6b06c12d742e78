# shellcheck shell=bash
# The fuzzing stage of ci/gate and ci/fuzz. Source it after stages.sh.

REQUIRED_FUZZERS=(packet program slot)
INPUT_TIMEOUT_SECONDS=20

# The NAME of each fuzz_NAME. The build is asked, as bin/ keeps the programs of removed targets.
# The required ones are always listed, so that losing one fails the build.
all_fuzzers() {
  {
    printf '%s\n' "${REQUIRED_FUZZERS[@]}"
    if configure_preset fuzz 2>/dev/null; then
      ninja -C build/fuzz -t targets all | sed -n 's|^bin/fuzz_\([^:/]*\):.*|\1|p'
    fi
  } | sort -u
}

# run_fuzzer LOGS CORPORA SECONDS SEED NAME: leaves "STATUS SECONDS" in LOGS/fuzz_NAME.result.
run_fuzzer() {
  local folder=$1 grown=$2/$5 seconds=$3 seed=$4 name=$5 start=$SECONDS status=0
  set -o pipefail
  mkdir -p "$grown"
  {
    if [[ -z $(find "corpus/$name" -type f -print -quit) ]]; then
      echo "ERROR: corpus/$name/ has no seeds"
      exit 1
    fi
    # libFuzzer writes only to the first folder.
    limited $((seconds + 180)) "build/fuzz/bin/fuzz_$name" -max_total_time="$seconds" \
      -seed="$seed" -timeout="$INPUT_TIMEOUT_SECONDS" -print_final_stats=1 \
      -artifact_prefix="$LOCKSTEP_FINDINGS/fuzz_$name-" "$grown" "corpus/$name"
  } 2>&1 | log_to "$folder/fuzz_$name.log" || status=$?
  echo "$status $((SECONDS - start))" >"$folder/fuzz_$name.result"
}
export -f run_fuzzer limited log_to
export INPUT_TIMEOUT_SECONDS

record_fuzzer() {
  local target=fuzz_$1 log=$LOGS/fuzz_$1.log status=1 seconds=0 executions input
  read -r status seconds <"$LOGS/$target.result" || true
  executions=$(sed -n 's/^stat::number_of_executed_units: *//p' "$log" | tail -n 1)
  record "$target" "$status" "$seconds" "$log" - - "$executions" && return
  grep -aEv '^(#[0-9]+[[:space:]]|INFO:|stat::|Base64:|0x..?,|[[:space:]]+NEW_FUNC)' "$log" |
    cut -c 1-300 | abridge || true
  input=$(sed -n 's/.*Test unit written to //p' "$log" | tail -n 1)
  if [[ -n $input ]]; then
    show_replay "build/fuzz/bin/$target" -timeout="$INPUT_TIMEOUT_SECONDS" "${input#"$PWD"/}"
  fi
}

# fuzz_stage CORPORA SECONDS SEED NAME...: new inputs go to CORPORA/NAME/. Seed 0 is a fresh one.
fuzz_stage() {
  local corpora=$1 seconds=$2 seed=$3 name
  shift 3
  if ! build_stage fuzzers fuzz "${@/#/fuzz_}"; then
    for name; do not_run "fuzz_$name"; done
    return
  fi
  say "Fuzzing for $seconds s each, $JOBS at a time: $*"
  # shellcheck disable=SC2016  # The inner shell expands it.
  printf '%s\0' "$@" | xargs -0 -n 1 -P "$JOBS" bash -c 'run_fuzzer "$@"' fuzz "$LOGS" "$corpora" \
    "$seconds" "$seed" || true
  for name; do record_fuzzer "$name"; done
}
