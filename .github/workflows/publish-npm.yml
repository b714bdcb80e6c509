# Called by release.yml once the GitHub release exists. It needs no token: npm trusts release.yml,
# which grants this job `id-token: write`. See docs/maintainers/releasing.md.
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

  # The MCP registry checks `mcpName` in the published package, so it comes second.
  mcp-registry:
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - name: Install mcp-publisher
        env:
          URL: https://github.com/modelcontextprotocol/registry/releases/download/v1.8.1/mcp-publisher_linux_amd64.tar.gz
          SHA256: a06c9096dcb9727c13555b6be26c7effa707b01f06a4c561ba7a3635443cf2cc
        run: |
          curl -fsSL -o publisher.tar.gz "$URL"
          sha256sum --check <<<"$SHA256  publisher.tar.gz"
          tar -xzf publisher.tar.gz mcp-publisher
      - name: Wait until npm serves the version
        run: |
          package=$(jq -r '.packages[0] | "\(.identifier)@\(.version)"' server.json)
          until npm view --prefer-online "$package" mcpName | grep .; do sleep 10; done
      - run: ./mcp-publisher login github-oidc
      - run: ./mcp-publisher publish server.json
