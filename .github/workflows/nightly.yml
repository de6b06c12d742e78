name: Nightly campaign

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two campaigns at once would each save a corpus without the other's inputs.
concurrency: nightly

defaults:
  run:
    shell: bash

env:
  # The same in every shard, and in a rerun.
  SEED: ${{ github.run_number }}
  PROGRAMS: 2000000
  SEARCH_SECONDS: 1200
  FUZZ_SECONDS: 3600

jobs:
  shard:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: build/fuzzing/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-
      - name: Build
        id: build
        run: ci/build release lockstep
      - name: Parity
        run: |
          mkdir -p build/nightly
          build/release/bin/lockstep parity --random "$PROGRAMS" --seed "$SEED" \
            --shard "$SHARD/$SHARDS" --jobs "$(nproc)" --findings build/nightly/findings \
            --junit "build/nightly/parity-$SHARD.xml" --json >"build/nightly/parity-$SHARD.json"
      - name: Search
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          build/release/bin/lockstep search --seconds "$SEARCH_SECONDS" \
            --seed "$((SEED * SHARDS + SHARD))" --findings build/nightly/findings
      - name: Fuzz
        if: ${{ !cancelled() }}
        run: ci/fuzz --budget "$FUZZ_SECONDS"
      - name: Keep findings, results and the corpus
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          overwrite: true
          # The artifact's root is build/, which these have in common.
          path: |
            build/nightly/
            build/fuzzing/

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: build/shards
      - name: Merge the parity reports
        run: |
          ci/build release lockstep
          build/release/bin/lockstep merge build/shards/*/nightly/parity-*.json --junit build/parity.xml
      - name: Merge the corpora
        id: corpora
        if: ${{ !cancelled() }}
        run: |
          shopt -s nullglob
          sources=()
          for corpus in build/shards/*/fuzzing/corpus; do sources+=(--merge "$corpus"); done
          ci/fuzz --only-merge "${sources[@]}"
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && steps.corpora.outcome == 'success' }}
        with:
          path: build/fuzzing/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          overwrite: true
          path: |
            build/parity.xml
            build/fuzzing/findings/
            build/fuzzing/summary.txt
