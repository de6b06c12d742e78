#!/usr/bin/env bash
# Usage, from the root of the checkout: .clusterfuzzlite/build.sh [NAME...]
#
# Builds fuzz_NAME, by default every target but fuzz_sources, by the conventions of OSS-Fuzz. It
# compiles in $WORK with $CC, $CXX, $CFLAGS and $CXXFLAGS, links $LIB_FUZZING_ENGINE, and leaves the
# programs, their seed archives and their dictionaries in $OUT. $CXX must be clang 19 or newer.
set -euo pipefail
: "${CC:?}" "${CXX:?}" "${LIB_FUZZING_ENGINE:?}" "${OUT:?}" "${WORK:?}"

names=("${@#fuzz_}")
if ((${#names[@]} == 0)); then
  mapfile -t names < <(basename -s .cpp fuzz/targets/*.cpp | grep -vx sources)
elif [[ " ${names[*]} " == *" sources "* ]]; then
  echo "build.sh: fuzz_sources loads modules from its build folder, so it cannot be moved" >&2
  exit 2
fi
out=$(realpath -- "$OUT")

# The one override: libc++ lacks std::move_only_function. That rules out MemorySanitizer.
flags=${CXXFLAGS:-}
flags="${flags//-stdlib=libc++/} -stdlib=libstdc++"
# Where the programs run there is only the C library, so the rest is compiled in or linked statically.
flags+=" -DFMT_HEADER_ONLY -DXXH_INLINE_ALL -DXXH_DISPATCH_DISABLE_REPLACE"
cmake -S . -B "$WORK/lockstep" -G Ninja --log-level=WARNING \
  -DCMAKE_C_COMPILER="$CC" -DCMAKE_CXX_COMPILER="$CXX" -DCMAKE_C_FLAGS="${CFLAGS:-}" \
  -DCMAKE_CXX_FLAGS="$flags" \
  -DCMAKE_EXE_LINKER_FLAGS="-static-libstdc++ -static-libgcc -Wl,--as-needed" \
  -DBoost_USE_STATIC_LIBS=ON -DCMAKE_SKIP_RPATH=ON -DCMAKE_UNITY_BUILD=ON \
  -DLOCKSTEP_FUZZERS=ON -DLOCKSTEP_FUZZ_ENGINE="$LIB_FUZZING_ENGINE" \
  -DLOCKSTEP_INSTALL=OFF -DLOCKSTEP_TESTS=OFF -DLOCKSTEP_WERROR=OFF
cmake --build "$WORK/lockstep" --parallel "${LOCKSTEP_JOBS:-$(nproc)}" --target "${names[@]/#/fuzz_}"

for name in "${names[@]}"; do
  cp "$WORK/lockstep/bin/fuzz_$name" "$out"
  rm -f "$out/fuzz_${name}_seed_corpus.zip"
  (cd "corpus/$name" && zip -qr "$out/fuzz_${name}_seed_corpus.zip" .)
  # The other targets take bytes as choices or as records, which have no words.
  [[ $name == program_file ]] || continue
  jq -r '[.. | objects | (.properties | objects | keys[]), (.enum | arrays | .[] | strings)]
    | unique[] | tojson | tojson' docs/program.schema.json >"$out/fuzz_$name.dict"
done
