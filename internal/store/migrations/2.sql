-- Each doc column holds one JSON document. The other columns repeat what is
-- looked up or sorted by; a digest is the document's hash. Times are Unix milliseconds. KEY, SERIAL and BYTES
-- stand for each database's own types.
CREATE TABLE schema_version (version INTEGER NOT NULL);
INSERT INTO schema_version VALUES (0);

CREATE TABLE repositories (id {KEY} PRIMARY KEY, name {KEY} NOT NULL, doc TEXT NOT NULL);

CREATE TABLE reviews (
  id {KEY} PRIMARY KEY,
  repository_id {KEY} NOT NULL REFERENCES repositories,
  name {KEY} NOT NULL,
  pull_request BIGINT NOT NULL,
  latest_run {KEY} NOT NULL DEFAULT '',
  doc TEXT NOT NULL
);
CREATE INDEX reviews_by_repository ON reviews (repository_id, latest_run);

CREATE TABLE runs (
  id {KEY} PRIMARY KEY,
  review_id {KEY} NOT NULL REFERENCES reviews,
  start_key {KEY} NOT NULL,
  state {KEY} NOT NULL,
  started BIGINT NOT NULL,
  head {KEY} NOT NULL,
  -- How many of the review's marks its findings' rows take into account.
  marks BIGINT NOT NULL DEFAULT 0,
  -- The document's rules, which each write of findings needs without the rest.
  rules TEXT NOT NULL,
  doc TEXT NOT NULL
);
CREATE INDEX runs_by_review ON runs (review_id, id);

CREATE TABLE plans (run_id {KEY} PRIMARY KEY REFERENCES runs ON DELETE CASCADE, doc TEXT NOT NULL);

CREATE TABLE assignments (
  id {KEY} PRIMARY KEY,
  run_id {KEY} NOT NULL REFERENCES runs ON DELETE CASCADE,
  position BIGINT NOT NULL,
  -- Who holds the lease; empty unless it is running.
  holder {KEY} NOT NULL,
  digest {KEY} NOT NULL,
  doc TEXT NOT NULL
);
CREATE INDEX assignments_by_run ON assignments (run_id, position);
CREATE INDEX assignments_by_holder ON assignments (holder) WHERE holder <> '';

CREATE TABLE traces (assignment_id {KEY} PRIMARY KEY REFERENCES assignments ON DELETE CASCADE, doc TEXT NOT NULL);

CREATE TABLE candidates (
  seq {SERIAL},
  run_id {KEY} NOT NULL,
  assignment_id {KEY} NOT NULL REFERENCES assignments ON DELETE CASCADE,
  digest {KEY} NOT NULL,
  doc TEXT NOT NULL
);
CREATE INDEX candidates_by_assignment ON candidates (assignment_id, digest);
CREATE INDEX candidates_by_run ON candidates (run_id, seq);

-- A finding that is open or marked outlives its run.
CREATE TABLE findings (
  run_id {KEY} NOT NULL,
  id {KEY} NOT NULL,
  review_id {KEY} NOT NULL,
  shard {KEY} NOT NULL,
  standing INTEGER NOT NULL,
  path {KEY} NOT NULL,
  line BIGINT NOT NULL,
  status {KEY} NOT NULL,
  severity {KEY} NOT NULL,
  section {KEY} NOT NULL,
  fix_group {KEY} NOT NULL,
  post {KEY} NOT NULL,
  follow_up {KEY} NOT NULL,
  anchor {KEY} NOT NULL,
  since {KEY} NOT NULL,
  blocks BOOLEAN NOT NULL,
  blocking BOOLEAN NOT NULL,
  merged BOOLEAN NOT NULL,
  -- Whether it was ever confirmed, and the document's raised_by: all else that statistics need.
  confirmed BOOLEAN NOT NULL,
  raised_by TEXT NOT NULL,
  blob_id {KEY} NOT NULL,
  digest {KEY} NOT NULL,
  doc TEXT NOT NULL,
  PRIMARY KEY (run_id, id)
);
-- Lists are filtered, ordered and counted from this index, without reading a document.
CREATE INDEX findings_in_order ON findings (
  run_id, standing, path, line, id, merged, status, severity, section, post, follow_up, anchor, since, blocks, blocking
);
CREATE INDEX findings_by_id ON findings (id, review_id, run_id);
CREATE INDEX findings_by_review ON findings (review_id);
CREATE INDEX findings_by_shard ON findings (run_id, shard, digest);

-- Which assignments and lenses raised a finding.
CREATE TABLE sources (
  run_id {KEY} NOT NULL,
  finding_id {KEY} NOT NULL,
  assignment_id {KEY} NOT NULL,
  lens {KEY} NOT NULL,
  PRIMARY KEY (run_id, finding_id, assignment_id, lens)
);
CREATE INDEX sources_by_assignment ON sources (run_id, assignment_id, lens, finding_id);

-- The searchable words of a finding or of an assignment's report, each after a space.
CREATE TABLE texts (
  run_id {KEY} NOT NULL REFERENCES runs ON DELETE CASCADE,
  subject {KEY} NOT NULL,
  words {KEY} NOT NULL,
  PRIMARY KEY (run_id, subject)
);

CREATE TABLE marks (seq {SERIAL}, review_id {KEY} NOT NULL REFERENCES reviews, finding_id {KEY} NOT NULL, doc TEXT NOT NULL);
CREATE INDEX marks_by_review ON marks (review_id, finding_id);

-- A result lasts as long as some run that made or reused it.
CREATE TABLE results (
  result_key {KEY} NOT NULL,
  run_id {KEY} NOT NULL,
  stored BIGINT NOT NULL,
  doc TEXT NOT NULL,
  PRIMARY KEY (result_key, run_id)
);

CREATE TABLE blobs (id {KEY} PRIMARY KEY, content {BYTES} NOT NULL);
CREATE TABLE run_blobs (blob_id {KEY} NOT NULL REFERENCES blobs, run_id {KEY} NOT NULL, PRIMARY KEY (blob_id, run_id));

-- Messages, notes, tickets, provenance and edits. They belong to the review, and outlive runs.
CREATE TABLE items (
  id {KEY} PRIMARY KEY,
  kind {KEY} NOT NULL,
  review_id {KEY} NOT NULL REFERENCES reviews,
  run_id {KEY} NOT NULL,
  state {KEY} NOT NULL,
  doc TEXT NOT NULL
);
CREATE INDEX items_by_review ON items (review_id, kind, id);

CREATE TABLE locks (name {KEY} PRIMARY KEY, holder {KEY} NOT NULL, expires BIGINT NOT NULL);
CREATE TABLE listeners (review_id {KEY} NOT NULL, id {KEY} NOT NULL, expires BIGINT NOT NULL, PRIMARY KEY (review_id, id));

CREATE TABLE events (id BIGINT PRIMARY KEY, stored BIGINT NOT NULL, doc TEXT NOT NULL);
CREATE TABLE event_clock (latest BIGINT NOT NULL);
INSERT INTO event_clock VALUES (0);

-- Only a hash of each token is kept.
CREATE TABLE tokens (id {KEY} PRIMARY KEY, hash {KEY} NOT NULL UNIQUE, session BOOLEAN NOT NULL, expires BIGINT NOT NULL, doc TEXT NOT NULL);

-- What a repository spent on one UTC day, in billionths of a dollar.
CREATE TABLE spending (repository_id {KEY} NOT NULL, day {KEY} NOT NULL, spent BIGINT NOT NULL, PRIMARY KEY (repository_id, day));

-- Running totals of all processes, for metrics.
CREATE TABLE tallies (name {KEY} PRIMARY KEY, total DOUBLE PRECISION NOT NULL);
