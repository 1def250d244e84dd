name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15" # For `make test-latest`.
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v6
        with:
          node-version-file: .node-version
      - run: bash .ci/run
        env:
          # A hosted runner lacks the third-party models and images, which cannot be redistributed.
          YOLOCAM_SHARED: none
