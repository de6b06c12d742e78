# shellcheck shell=bash
# Shared by the scripts in ci/. Sourcing it moves to the root of the checkout, so that every path
# below is relative and the checkout may be anywhere.

set -euo pipefail

SCRIPT=$(realpath -- "$0")
# shellcheck disable=SC2034  # For scripts that take paths.
CALLER_DIR=$PWD
cd -- "$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")/.."
JOBS=${LOCKSTEP_JOBS:-$(nproc)}

export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
export TSAN_OPTIONS=${TSAN_OPTIONS:-halt_on_error=1}

# Debian 12 packages, by need.
RUNTIME_PACKAGES=(cmake ninja-build pkg-config g++ libfmt-dev libxxhash-dev libeigen3-dev
  libboost-context-dev)
CLANG_PACKAGES=(clang-19 libclang-rt-19-dev lld-19 llvm-19)
HARNESS_PACKAGES=(libcli11-dev nlohmann-json3-dev jq)
TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev python3-numpy python3-jsonschema
  python3-markdown-it)
BENCH_PACKAGES=(libbenchmark-dev libtbb-dev libomp-19-dev libstarpu-dev libopenblas-dev
  libcli11-dev time)
# shellcheck disable=SC2034  # For ci/install.
INSTALL_PACKAGES=(git dpkg-dev file)
LINT_PACKAGES=(clang-format-19 clang-tidy-19 shellcheck black mypy)

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${SCRIPT##*/}" "$*" >&2
  exit 1
}

usage_error() {
  printf '%s: %s (try --help)\n' "${SCRIPT##*/}" "$*" >&2
  exit 2
}

# A script's help is the comment at its top.
show_help_if_asked() {
  local argument
  for argument; do
    if [[ $argument == --help || $argument == -h ]]; then
      sed -n '2,/^$/s/^# \?//p' "$SCRIPT"
      exit 0
    fi
  done
}

# require_count NAME VALUE
require_count() {
  [[ $2 =~ ^[1-9][0-9]{0,8}$ ]] || usage_error "$1 takes a positive whole number, not '$2'"
}

is_debian() { grep -qsx 'ID=debian' /etc/os-release; }

install_packages() {
  if ! is_debian; then
    say "Not Debian, so nothing is installed. The equivalents of these are needed: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo; as root, install: ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  # One unreachable source fails the update, though the packages may all come from the others.
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 ||
    die "could not install: ${missing[*]}"
}

# install_for PRESET...
install_for() {
  local preset packages=("${RUNTIME_PACKAGES[@]}")
  for preset; do
    case $preset in
      release | asan | tsan | fuzz | coverage)
        packages+=("${CLANG_PACKAGES[@]}" "${HARNESS_PACKAGES[@]}" "${TEST_PACKAGES[@]}")
        ;;
      gcc) packages+=("${TEST_PACKAGES[@]}") ;;
      bench) packages+=("${CLANG_PACKAGES[@]}" "${BENCH_PACKAGES[@]}") ;;
      lint)
        packages+=("${CLANG_PACKAGES[@]}" "${HARNESS_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
          "${BENCH_PACKAGES[@]}" "${LINT_PACKAGES[@]}")
        ;;
      *) usage_error "there is no preset '$preset'" ;;
    esac
  done
  mapfile -t packages < <(printf '%s\n' "${packages[@]}" | sort -u)
  install_packages "${packages[@]}"
}

# The gcc preset keeps g++. The others use the clang that CXX names, or else clang++-19.
compiler_for() {
  if [[ $1 == gcc ]]; then
    echo g++
  elif [[ -z ${CXX:-} ]]; then
    echo clang++-19
  elif [[ $("$CXX" --version 2>/dev/null) == *clang* ]]; then
    echo "$CXX"
  else
    say "CXX=$CXX is not a clang, which the $1 preset needs; using clang++-19"
    echo clang++-19
  fi
}

# These two return their status explicitly, as `set -e` is off inside a caller's `if`.
configure_preset() {
  local preset=$1 compiler cached fresh=()
  compiler=$(compiler_for "$preset")
  if ! compiler=$(command -v -- "$compiler"); then
    say "The compiler for the $preset preset is missing. CXX may name any clang from 19 on."
    return 1
  fi
  # On a change of compiler, CMake would drop the preset's other settings, sanitizers included.
  cached=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "build/$preset/CMakeCache.txt" 2>/dev/null) ||
    true
  [[ -z $cached || $(command -v -- "$cached") == "$compiler" ]] || fresh=(--fresh)
  cmake --preset "$preset" "${fresh[@]}" --log-level=WARNING -DCMAKE_CXX_COMPILER="$compiler" \
    >/dev/null
}

# build_preset PRESET [TARGET...]
build_preset() {
  local preset=$1
  shift
  configure_preset "$preset" || return
  cmake --build "build/$preset" --parallel "$JOBS" --target "${@:-all}"
}

# run_each COMMAND ITEM...: runs the command on every item, whatever fails, and lists the verdicts.
run_each() {
  local action=$1 item start verdict verdicts=() status=0
  for item in "${@:2}"; do
    say "$item"
    start=$SECONDS verdict=ok
    "$action" "$item" || verdict=FAILED status=1
    verdicts+=("$item" "$verdict" $((SECONDS - start)))
  done
  echo
  printf '%-8s %-6s %5d s\n' "${verdicts[@]}"
  return "$status"
}

require_count LOCKSTEP_JOBS "$JOBS"
