name: tribunal
description: Review a pull request with a panel of models, and set its commit status. Needs no checkout.
inputs:
  command:
    description: review, or reply to apply /tribunal commands with no model call.
    default: review
  signing-key:
    description: A secret of at least 16 characters, the same in every job. It signs the record on the pull request and seals the cache.
    required: true
  token:
    description: The forge's token.
    default: ${{ github.token }}
  models:
    description: The panel, as in --models. Default, the base's config, else what the keys in env allow.
    default: ""
  publish:
    description: With false, nothing is posted and the job ends with the verdict's exit code.
    default: "true"
  cache:
    description: With false, no stored result is kept between pushes.
    default: "true"
  build:
    description: With false, the tribunal on PATH is used.
    default: "true"
outputs:
  exit-code:
    description: The review's exit code. 0 clean or not reviewed, 1 blocked, 3 incomplete.
    value: ${{ steps.run.outputs.exit-code }}
runs:
  using: composite
  steps:
    # No build cache: another job could have written to it.
    - if: inputs.build != 'false'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - if: inputs.build != 'false'
      shell: bash
      run: |
        go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/tribunal-bin/" ./cmd/tribunal
        echo "$RUNNER_TEMP/tribunal-bin" >>"$GITHUB_PATH"
    - if: inputs.command == 'review' && inputs.cache != 'false'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tribunal.sealed
        key: tribunal-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: tribunal-${{ github.event.pull_request.number }}-
    - id: run
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        PUBLISH: ${{ inputs.publish }}
        GITHUB_TOKEN: ${{ inputs.token }}
        TRIBUNAL_SIGNING_KEY: ${{ inputs.signing-key }}
        TRIBUNAL_MODELS: ${{ inputs.models || env.TRIBUNAL_MODELS }}
        TRIBUNAL_STATE: ${{ runner.temp }}/tribunal-state
        SEALED_STATE: ${{ runner.temp }}/tribunal.sealed
        # Annotations stay text, whatever a model wrote.
        TRIBUNAL_FORMAT: github
      run: sh "$GITHUB_ACTION_PATH/ci/job.sh" "$COMMAND"
    - if: ${{ !cancelled() && inputs.command == 'review' && inputs.cache != 'false' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tribunal.sealed
        key: tribunal-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
