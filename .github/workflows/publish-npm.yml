# Called by release.yml once the GitHub release exists. It needs no token: npm trusts release.yml,
# which grants this job `id-token: write`. See docs/releasing.md.
name: Publish to npm

on:
  workflow_call:
    inputs:
      plan:
        description: dist's plan for the release, as JSON
        required: true
        type: string

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      # Trusted publishing needs npm 11.5.1 or later, which Node.js 24 has.
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: 24
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: artifacts-build-local-*
          path: target/distrib
          merge-multiple: true
      - run: node npm-wrapper/pack.mjs --archives target/distrib --out target/npm
      - run: node npm-wrapper/publish.mjs --from target/npm
        env:
          NPM_CONFIG_PROVENANCE: "true"
