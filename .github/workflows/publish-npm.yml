# Called by release.yml once the GitHub release exists.
name: Publish to npm

on:
  workflow_call:
    inputs:
      plan:
        description: dist's plan for the release, as JSON
        required: true
        type: string
    secrets:
      NPM_TOKEN:
        required: true

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v8
        with:
          pattern: artifacts-build-local-*
          path: target/distrib
          merge-multiple: true
      - run: node npm-wrapper/pack.mjs --archives target/distrib --out target/npm | tee tarballs.txt
      # The wrapper is listed last, so nobody can install it before its binaries exist.
      - name: Publish
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#*:}:_authToken" "\${NPM_TOKEN}"
          mapfile -t tarballs < tarballs.txt
          for tarball in "${tarballs[@]}"; do
            spec=$(tar -xzOf "$tarball" package/package.json | jq -r '.name + "@" + .version')
            # npm refuses a version twice, which would block a second run of this job.
            if npm view "$spec" version 2>/dev/null | grep .; then continue; fi
            npm publish --access public --provenance "$(realpath "$tarball")"
          done
