name: CI
"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian has Chromium as a package; the tests make namespaces of their own.
    container:
      image: debian:12
      options: --privileged --init
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -qq --yes ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      # It ends by running studies from the installed package.
      - run: cmake/conda/package "$RUNNER_TEMP/channel"
      - uses: actions/upload-artifact@v4
        with:
          name: conda-channel
          path: ${{ runner.temp }}/channel
