name: ClusterFuzzLite

on:
  pull_request:
  schedule:
    - cron: "43 */6 * * *"
    - cron: "13 4 * * *"
  workflow_dispatch:

permissions:
  actions: read
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        sanitizer: [address, undefined]
    env:
      # A change is fuzzed briefly, the daily run prunes the corpus, and the others grow it.
      MODE: >-
        ${{ github.event_name == 'pull_request' && 'code-change'
        || github.event.schedule == '13 4 * * *' && 'prune' || 'batch' }}
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          mode: ${{ env.MODE }}
          fuzz-seconds: ${{ env.MODE == 'batch' && 3600 || 600 }}
          sanitizer: ${{ matrix.sanitizer }}
