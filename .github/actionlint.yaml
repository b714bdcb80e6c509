paths:
  # dist writes this file.
  .github/workflows/release.yml:
    ignore:
      # actionlint 1.7.12 is older than GitHub's `$/` for a workflow of the same repository.
      - '^reusable workflow call "\$/\.github/workflows/(build-packages|check-npm|publish-homebrew|publish-npm)\.yml"'
      - "^shellcheck reported issue in this script: SC\\d+:(info|style):"
