name: Gate

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    # The scripts install what they need on Debian 12.
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: gate, command: ci/gate}
          - {name: test, command: ci/test}
          - {name: install, command: ci/install}
          - {name: lint, command: ci/faults --check && ci/lint}
    steps:
      - uses: actions/checkout@v4
      - run: ${{ matrix.command }}
      - name: Keep results and findings
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          if-no-files-found: ignore
          path: |
            build/*/tests.xml
            build/*/findings/
            build/gate/*.xml
            build/gate/summary.txt
            build/gate/logs/
            build/packages/lockstep*
