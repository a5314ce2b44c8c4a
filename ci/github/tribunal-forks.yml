# Reviews pull requests from forks. This job holds secrets, so it must never check out,
# build or run the head: add no step to it. tribunal reads the commits from a bare mirror.
name: tribunal
on:
  pull_request_target:
    types: [opened, synchronize, reopened, edited]
permissions: {}
jobs:
  tribunal-review:
    # Of edits, only a new base changes what is reviewed.
    if: >-
      github.event.pull_request.head.repo.full_name != github.repository &&
      (github.event.action != 'edited' || github.event.changes.base)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Give this environment required reviewers, and a stranger's push waits before it spends money.
    environment: tribunal-forks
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
