# Called by release.yml once the GitHub release exists.
name: Publish the Homebrew formula

on:
  workflow_call:
    inputs:
      plan:
        description: dist's plan for the release, as JSON
        required: true
        type: string
    secrets:
      HOMEBREW_TAP_TOKEN:
        required: true

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          repository: OrigoZero/homebrew-tap
          token: ${{ secrets.HOMEBREW_TAP_TOKEN }}
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: artifacts-packages
          path: ${{ runner.temp }}/packages
      - name: Commit the formula, unless an earlier run has
        run: |
          install -D -m 644 "$RUNNER_TEMP/packages/zeromind.rb" Formula/zeromind.rb
          git add Formula/zeromind.rb
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git diff --cached --quiet || git commit --message "zeromind $GITHUB_REF_NAME"
          git push
