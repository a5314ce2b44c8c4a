# Include this in .gitlab-ci.yml, and set these masked variables: GITLAB_TOKEN (a project
# token with the api scope and the Developer role), TRIBUNAL_SIGNING_KEY, and a model's key.
# No job here checks out the change or runs any of it.
.tribunal:
  image: golang:1.26
  stage: test
  needs: []
  inherit:
    default: false
  variables:
    GIT_STRATEGY: none
    # Name your copy of tribunal, and pin a commit.
    REVIEWER_SOURCE: https://github.com/tribunal-review/tribunal.git
    REVIEWER_REVISION: main
  resource_group: tribunal-$CI_MERGE_REQUEST_IID$REVIEW_MERGE_REQUEST
  before_script:
    - work=$(mktemp -d)
    - git clone --quiet -- "$REVIEWER_SOURCE" "$work/source"
    - git -C "$work/source" checkout --quiet "$REVIEWER_REVISION"
    - GOTOOLCHAIN=auto go build -C "$work/source" -o "$work/bin/" ./cmd/tribunal
    - export PATH="$work/bin:$PATH" TRIBUNAL_STATE="$work/state" SEALED_STATE="$CI_PROJECT_DIR/.tribunal.sealed"

# The job passes once it has set the status "tribunal", which joins the pipeline and carries the verdict.
tribunal-review:
  extends: .tribunal
  rules:
    - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
    # For a fork's request, run a pipeline on the default branch with REVIEW_MERGE_REQUEST set to its number.
    - if: $REVIEW_MERGE_REQUEST && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - TRIBUNAL_FORMAT=gitlab sh "$work/source/ci/job.sh" review --pr "${CI_MERGE_REQUEST_IID:-$REVIEW_MERGE_REQUEST}" >gl-code-quality-report.json
  cache:
    key: tribunal-$CI_MERGE_REQUEST_IID$REVIEW_MERGE_REQUEST
    paths: [.tribunal.sealed]
    when: always
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json

# GitLab starts no pipeline on a comment. After /tribunal dismiss or /tribunal waive, play this job.
tribunal-reply:
  extends: tribunal-review
  when: manual
  allow_failure: true
  script:
    - sh "$work/source/ci/job.sh" reply --pr "${CI_MERGE_REQUEST_IID:-$REVIEW_MERGE_REQUEST}"
  cache: []
  artifacts: null
