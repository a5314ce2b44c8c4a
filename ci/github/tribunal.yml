# Reviews pull requests from this repository's own branches. Require the commit status "tribunal".
name: tribunal
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
permissions: {}
jobs:
  tribunal-review:
    # Of edits, only a new base changes what is reviewed.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository &&
      (github.event.action != 'edited' || github.event.changes.base)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency:
      group: tribunal-review-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      checks: read
      contents: read
      pull-requests: write
      statuses: write
    steps:
      # Pin this to a commit of your copy of tribunal.
      - uses: tribunal-review/tribunal@main
        with:
          signing-key: ${{ secrets.TRIBUNAL_SIGNING_KEY }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
