# Called by release.yml. Nothing is published unless npm can take this version.
name: Check npm

on:
  workflow_call:
    inputs:
      plan:
        description: dist's plan for the release, as JSON
        required: true
        type: string

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: 24
      # A prerelease does not go to npm.
      - if: ${{ !fromJson(inputs.plan).announcement_is_prerelease }}
        run: node npm-wrapper/publish.mjs --check
