# Copy this to .github/workflows/smoke.yml. In the repository's settings, add
#   the variable ASSENT_URL         your deployment
#   the variable ASSENT_REPOSITORY  owner/name of the repository that you build Assent from
#   the secret ASSENT_TEST_KEY      the output of: assent keys create ci --scope test
name: Assent smoke test

on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:
  # So that a deploy workflow can end with it.
  workflow_call:
    secrets:
      ASSENT_TEST_KEY:
        required: true

permissions:
  contents: read

jobs:
  smoke:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.ASSENT_REPOSITORY }}
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build ./cmd/assent
      - run: ./assent smoke --url "$URL" --receipt receipt.json
        env:
          URL: ${{ vars.ASSENT_URL }}
          ASSENT_API_KEY: ${{ secrets.ASSENT_TEST_KEY }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: assent-receipt
          path: receipt.json
