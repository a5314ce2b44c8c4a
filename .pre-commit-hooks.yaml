- id: tribunal
  name: tribunal
  description: Review what is staged.
  entry: tribunal --staged
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
- id: tribunal-push
  name: tribunal
  description: Review the commits being pushed.
  entry: tribunal hook run
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-push]
