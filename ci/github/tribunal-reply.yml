# Applies /tribunal dismiss and /tribunal waive, and sets the status again. It has no model key.
# tribunal reads the comments itself, and asks GitHub who may write.
name: tribunal-reply
on:
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]
permissions: {}
jobs:
  tribunal-reply:
    # A reply in a fork's thread gets no secrets; the next job applies it.
    if: >-
      contains(github.event.comment.body, '/tribunal') && github.event.comment.user.type != 'Bot' &&
      (github.event.issue.pull_request || github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency:
      group: tribunal-reply-${{ github.event.issue.number || github.event.pull_request.number }}
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      # Pin this to a commit of your copy of tribunal.
      - uses: tribunal-review/tribunal@main
        with:
          command: reply
          signing-key: ${{ secrets.TRIBUNAL_SIGNING_KEY }}
