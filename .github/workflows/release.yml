name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    # Debian, since the science image takes some of its sources from there.
    runs-on: ubuntu-latest
    container: golang:1.26-trixie
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: apt-get update -q && apt-get install -qy --no-install-recommends gh python3-pip qemu-user
      - run: .ci/run
      - run: make test-arm64 test-release verify-image dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
