-- SQLite cannot change a table's constraints, so sources is built anew.
CREATE TABLE labelled_sources (
  id          INTEGER PRIMARY KEY,
  server      TEXT NOT NULL,
  tool        TEXT NOT NULL,
  client      TEXT NOT NULL,
  profile     TEXT NOT NULL,
  policy      TEXT NOT NULL,
  tokenizer   TEXT NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  digest      TEXT NOT NULL UNIQUE, -- of the columns above
  latest      INTEGER NOT NULL      -- the time of its last call or definition
) STRICT;
-- The store derives the last two columns, and the sums, in this same transaction.
INSERT INTO labelled_sources SELECT *, '', '', '', id, 0 FROM sources;
DROP TABLE sources;
ALTER TABLE labelled_sources RENAME TO sources;

ALTER TABLE calls ADD COLUMN uid TEXT NOT NULL DEFAULT ''; -- the same in every store
ALTER TABLE calls ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN built_in INTEGER NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN unmeasured INTEGER NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN truncated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE calls ADD COLUMN as_shown INTEGER NOT NULL DEFAULT 0;
-- Every copy of a file gives its calls the same IDs.
UPDATE calls SET uid = printf('v1-%x-%x-%x-%x', time, id, latency, text_bytes);
CREATE UNIQUE INDEX calls_by_uid ON calls (uid);
CREATE INDEX calls_by_time ON calls (time);

ALTER TABLE definitions ADD COLUMN trim_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE definitions ADD COLUMN brief_tokens INTEGER NOT NULL DEFAULT 0;

-- The calls of each hour, in the tokens that the source's client shows its model.
-- It changes in the same transaction as calls. meter.Sum explains the columns.
CREATE TABLE call_sums (
  hour              INTEGER NOT NULL,
  source            INTEGER NOT NULL,
  kind              TEXT NOT NULL,
  earliest          INTEGER NOT NULL,
  latest            INTEGER NOT NULL,
  largest           INTEGER NOT NULL,
  calls             INTEGER NOT NULL,
  pages             INTEGER NOT NULL,
  errors            INTEGER NOT NULL,
  failures          INTEGER NOT NULL,
  unmeasured        INTEGER NOT NULL,
  built_in          INTEGER NOT NULL,
  seen              INTEGER NOT NULL,
  unshaped          INTEGER NOT NULL,
  page_tokens       INTEGER NOT NULL,
  error_tokens      INTEGER NOT NULL,
  prose_tokens      INTEGER NOT NULL,
  over_limit        INTEGER NOT NULL,
  shapeable         INTEGER NOT NULL,
  structured        INTEGER NOT NULL,
  unsure            INTEGER NOT NULL,
  data_tokens       INTEGER NOT NULL,
  long_results      INTEGER NOT NULL,
  beyond            INTEGER NOT NULL,
  timed             INTEGER NOT NULL,
  latency           INTEGER NOT NULL,
  -- What each format would save, with structured: keep and drop.
  json_compact_keep INTEGER NOT NULL,
  json_compact_drop INTEGER NOT NULL,
  toon_keep         INTEGER NOT NULL,
  toon_drop         INTEGER NOT NULL,
  toon_tab_keep     INTEGER NOT NULL,
  toon_tab_drop     INTEGER NOT NULL,
  toon_pipe_keep    INTEGER NOT NULL,
  toon_pipe_drop    INTEGER NOT NULL,
  dense_keep        INTEGER NOT NULL,
  dense_drop        INTEGER NOT NULL,
  yaml_keep         INTEGER NOT NULL,
  yaml_drop         INTEGER NOT NULL,
  smallest_keep     INTEGER NOT NULL,
  smallest_drop     INTEGER NOT NULL,
  PRIMARY KEY (hour, source, kind)
) STRICT, WITHOUT ROWID;

-- One conversation with one server. Calls with no session have one for each hour.
CREATE TABLE sessions (
  server      TEXT NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  session     INTEGER NOT NULL, -- a hash
  earliest    INTEGER NOT NULL,
  latest      INTEGER NOT NULL,
  PRIMARY KEY (session, server, user_name, host, environment)
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_time ON sessions (latest);

-- What a source's rows in field_costs and field_uses were summed over.
CREATE TABLE field_totals (
  source  INTEGER PRIMARY KEY,
  weight  INTEGER NOT NULL,
  studied INTEGER NOT NULL
) STRICT;

-- After how many of the studied calls the agent repeated a field's value.
CREATE TABLE field_uses (
  source INTEGER NOT NULL,
  path   TEXT NOT NULL,
  calls  INTEGER NOT NULL,
  bytes  INTEGER NOT NULL,
  PRIMARY KEY (source, path)
) STRICT, WITHOUT ROWID;

-- One request through the gateway, as its provider counted it.
CREATE TABLE exchanges (
  uid         TEXT PRIMARY KEY,
  time        INTEGER NOT NULL,
  session     TEXT NOT NULL,
  api         TEXT NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  model       TEXT NOT NULL,
  policy      TEXT NOT NULL, -- a digest, or ''
  input       INTEGER NOT NULL,
  cache_read  INTEGER NOT NULL,
  cache_write INTEGER NOT NULL,
  output      INTEGER NOT NULL,
  removed     INTEGER NOT NULL
) STRICT;
CREATE INDEX exchanges_by_time ON exchanges (time);

CREATE TABLE exchange_sums (
  hour        INTEGER NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  model       TEXT NOT NULL,
  policy      TEXT NOT NULL,
  requests    INTEGER NOT NULL,
  input       INTEGER NOT NULL,
  cache_read  INTEGER NOT NULL,
  cache_write INTEGER NOT NULL,
  output      INTEGER NOT NULL,
  removed     INTEGER NOT NULL,
  PRIMARY KEY (hour, user_name, host, environment, model, policy)
) STRICT, WITHOUT ROWID;

CREATE TABLE settings (
  name  TEXT PRIMARY KEY, -- retention, in microseconds
  value INTEGER NOT NULL
) STRICT;
