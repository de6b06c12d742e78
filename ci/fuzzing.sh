# shellcheck shell=bash
# The fuzzing stage of ci/gate and ci/fuzz. Source it after stages.sh.

REQUIRED_FUZZERS=(api packet program slot sources)
INPUT_TIMEOUT_SECONDS=20
# How often one process is started within its time, since a finding ends it.
FUZZ_STARTS=1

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

# run_fuzzer LOGS CORPORA SECONDS SEED STARTS NAME.PROCESS
# Adds a line "STATUS SECONDS LOG" to LOGS/fuzz_NAME.result for each start.
run_fuzzer() {
  local folder=$1 name=${6%.*} process=${6##*.} left=$3 seed=$4 start began log status
  local grown=$2/$name
  set -o pipefail
  mkdir -p "$grown"
  for ((start = 1; start <= $5 && left > 0; ++start)); do
    [[ ! -e $folder/stop ]] || break
    log=$folder/fuzz_$name.log began=$SECONDS status=0
    ((process == 1 && start == 1)) || log=$folder/fuzz_$name.$process.$start.log
    {
      if [[ -z $(find "corpus/$name" -type f -print -quit) ]]; then
        echo "ERROR: corpus/$name/ has no seeds"
        exit 1
      fi
      # libFuzzer writes only to the first folder.
      limited $((left + 180)) env --default-signal=TERM \
        "build/fuzz/bin/fuzz_$name" -max_total_time="$left" \
        -seed=$((seed == 0 ? 0 : seed + process - 1)) -timeout="$INPUT_TIMEOUT_SECONDS" \
        -print_final_stats=1 -artifact_prefix="$LOCKSTEP_FINDINGS/fuzz_$name-" \
        "$grown" "corpus/$name"
    } 2>&1 | log_to "$log" || status=$?
    # Being stopped is no finding.
    if [[ -e $folder/stop ]] && ! grep -aqE 'ERROR: |runtime error: ' "$log"; then status=0; fi
    echo "$status $((SECONDS - began)) $log" >>"$folder/fuzz_$name.result"
    ((status != 0)) || break
    left=$((left - (SECONDS - began)))
  done
}
export -f run_fuzzer limited log_to
export INPUT_TIMEOUT_SECONDS

# signature_of LOG: one line that is the same for two failures with one cause. It is the oracle's
# claim, or its complaint without names and numbers, or else the kind of crash and the first three
# frames that are Lockstep's own. Where a timeout strikes is chance, so it has no frames.
signature_of() {
  LC_ALL=C awk '
    function plain(text) {
      gsub(/"[^"]*"/, "_", text)
      gsub(/0x[0-9a-f]+|[0-9]+/, "N", text)
      return substr(text, 1, 160)
    }
    kind == "" && sub(/.*ERROR: Lockstep oracle: /, "") {
      kind = "oracle " (match($0, /^\[[a-z-]+\]/) ? substr($0, 1, RLENGTH) : plain($0))
      exit
    }
    kind == "" && sub(/.*ERROR: libFuzzer: /, "") {
      kind = $1 == "deadly" ? "deadly signal" : $1
      if ($1 != "deadly") exit
    }
    kind == "" && sub(/.*ERROR: [A-Za-z]*Sanitizer: /, "") { kind = $1 == "detected" ? "leak" : $1 }
    kind == "" && sub(/.*runtime error: /, "") { kind = plain($0) }
    kind != "" && sub(/^ +#[0-9]+ 0x[0-9a-f]+ in /, "") {
      gsub(/\(anonymous namespace\)::/, "")
      while (gsub(/<[^<>]*>/, "")) {}
      sub(/\(.*/, "")
      if (!match($0, /(^| )lockstep::[^ ]*/)) next
      frame = substr($0, RSTART, RLENGTH)
      sub(/^ /, "", frame)
      if (frame ~ /::(abort_on|invariant$)/) next
      kind = kind (frames == 0 ? " in " : " < ") frame
      if (++frames == 3) exit
    }
    END { print kind == "" ? "no report" : kind }' "$1"
}

# file_finding TARGET LOG: keeps, in a folder for each signature, the smallest input so far with its
# log, and a count. It prints the folder.
file_finding() {
  local signature folder input count=0
  signature=$(signature_of "$2")
  folder=$LOCKSTEP_FINDINGS/$1-$(sha256sum <<<"$signature" | cut -c 1-12)
  input=$(sed -n 's/.*Test unit written to //p' "$2" | tail -n 1)
  mkdir -p "$folder"
  echo "$signature" >"$folder/signature"
  [[ ! -f $folder/count ]] || count=$(<"$folder/count")
  echo $((count + 1)) >"$folder/count"
  if [[ ! -f $folder/input ]] ||
    { [[ -f $input ]] && (($(wc -c <"$input") <= $(wc -c <"$folder/input"))); }; then
    cp "$2" "$folder/log"
    [[ ! -f $input ]] || cp "$input" "$folder/input"
  fi
  [[ $input != "$LOCKSTEP_FINDINGS"/* ]] || rm -f "$input"
  echo "$folder"
}

show_finding() {
  local target=$1 folder=${2#"$PWD"/}
  say "$(<"$folder/signature") (seen: $(<"$folder/count"))"
  grep -aEv '^(#[0-9]+[[:space:]]|INFO:|stat::|Base64:|0x..?,|[[:space:]]+NEW_FUNC)' \
    "$folder/log" | cut -c 1-300 | abridge || true
  [[ ! -f $folder/input ]] ||
    show_replay "build/fuzz/bin/$target" -timeout="$INPUT_TIMEOUT_SECONDS" "$folder/input"
}

record_fuzzer() {
  local target=fuzz_$1 status seconds log all_seconds=0 executions=0 count folder note=
  local shown_log=$LOGS/fuzz_$1.log failures=0 folders=()
  touch "$LOGS/$target.result"
  while read -r status seconds log; do
    count=$(sed -n 's/^stat::number_of_executed_units: *//p' "$log" | tail -n 1)
    executions=$((executions + ${count:-0})) all_seconds=$((all_seconds + seconds))
    ((status != 0)) || continue
    failures=$((failures + 1)) shown_log=$log
    folders+=("$(file_finding "$target" "$log")")
  done <"$LOGS/$target.result"
  if [[ -e $LOGS/stop ]] && ((failures + executions == 0)); then
    not_run "$target"
    return
  fi
  if ((failures != 0)); then
    mapfile -t folders < <(printf '%s\n' "${folders[@]}" | sort -u)
    note="failures: $failures; distinct: ${#folders[@]}"
  fi
  record "$target" "$failures" "$all_seconds" "$shown_log" - - "$executions" "$note" && return
  for folder in "${folders[@]}"; do show_finding "$target" "$folder"; done
}

# build_fuzzers NAME...
build_fuzzers() {
  local name
  build_stage fuzzers fuzz "${@/#/fuzz_}" && return
  for name; do not_run "fuzz_$name"; done
  return 1
}

# run_fuzzers CORPORA SECONDS SEED PROCESSES NAME...: the processes take the names in turn. New
# inputs go to CORPORA/NAME/. Seed 0 is a fresh one. After Ctrl-C or SIGTERM it files the findings,
# prints the table and ends the script.
run_fuzzers() {
  local corpora=$1 seconds=$2 seed=$3 processes=$4 names=("${@:5}") name index
  say "Fuzzing in $processes processes of $seconds s, $JOBS at a time: ${names[*]}"
  local began=$SECONDS group stopped_by='' signal
  # In a process group of their own, where only the fuzzers heed SIGTERM, so that all that they
  # print on their way out is kept.
  set -m
  (
    trap '' TERM
    # shellcheck disable=SC2016  # The inner shell expands it.
    for ((index = 0; index < processes; ++index)); do
      printf '%s.%d\0' "${names[index % ${#names[@]}]}" $((index / ${#names[@]} + 1))
    done | xargs -0 -n 1 -P "$JOBS" bash -c 'run_fuzzer "$@"' fuzz "$LOGS" "$corpora" "$seconds" \
      "$seed" "$FUZZ_STARTS" || true
  ) &
  group=$!
  set +m
  for signal in INT TERM HUP; do
    # shellcheck disable=SC2064  # Both are meant as they are now.
    trap "stopped_by=$signal; stop_fuzzers $group" "$signal"
  done
  # A signal ends the wait too.
  until wait "$group"; do kill -0 "$group" 2>/dev/null || break; done
  for name in "${names[@]}"; do record_fuzzer "$name"; done
  trap - INT TERM HUP
  [[ -n $stopped_by ]] || return 0
  record interrupted 1 $((SECONDS - began)) "$LOGS/" - - - "SIG$stopped_by; new inputs are in $corpora/" || true
  finish_stages || true
  kill -s "$stopped_by" "$BASHPID"
}

# stop_fuzzers GROUP
stop_fuzzers() {
  : >"$LOGS/stop"
  kill -s TERM -- "-$1" 2>/dev/null || true
}

# fuzz_stage CORPORA SECONDS SEED NAME...: one process for each.
fuzz_stage() {
  build_fuzzers "${@:4}" || return 0
  run_fuzzers "$1" "$2" "$3" $(($# - 3)) "${@:4}"
}

# share_budget SECONDS TARGETS: prints "PROCESSES SECONDS" that keep every job busy for that long.
share_budget() {
  local rounds=$((($2 + JOBS - 1) / JOBS))
  (($1 >= rounds)) || return 1
  echo $((rounds * JOBS)) $(($1 / rounds))
}

# merge_corpus CORPORA NAME [OTHER_CORPORA...]: leaves in CORPORA/NAME/ only those of its inputs, and
# of the others', that reach something which corpus/NAME/ does not. A failure changes nothing.
merge_corpus() {
  local grown=$1/$2 name=$2 log=$LOGS/merge-$2.log start=$SECONDS status=0 other sources=() seed
  local draft=$grown.merging
  rm -rf "$draft"
  mkdir -p "$grown" "$draft"
  for other in "$1" "${@:3}"; do [[ ! -d $other/$name ]] || sources+=("$other/$name"); done
  # libFuzzer adds to the first folder what that lacks.
  cp -R "corpus/$name/." "$draft" &&
    limited 0 "build/fuzz/bin/fuzz_$name" -merge=1 -timeout="$INPUT_TIMEOUT_SECONDS" \
      -artifact_prefix="$LOCKSTEP_FINDINGS/merge-$name-" "$draft" "${sources[@]}" >"$log" 2>&1 ||
    status=$?
  # It steps over an input that fails, and would lose it.
  ! grep -aq 'Test unit written to' "$log" || status=1
  if ((status == 0)); then
    for seed in "corpus/$name"/*; do rm -rf "${draft:?}/${seed##*/}"; done
    rm -rf "$grown"
    mv "$draft" "$grown"
  fi
  rm -rf "$draft"
  record "merge $name" "$status" $((SECONDS - start)) "$log" - - - \
    "inputs beyond the seeds: $(find "$grown" -type f | wc -l)" ||
    excerpt "$log" 'ERROR: |runtime error: '
}
