-- What calls are grouped by. Times are Unix microseconds.
CREATE TABLE sources (
  id        INTEGER PRIMARY KEY,
  server    TEXT NOT NULL,
  tool      TEXT NOT NULL,
  client    TEXT NOT NULL, -- as the client names itself
  profile   TEXT NOT NULL, -- a value of --client, or ''
  policy    TEXT NOT NULL, -- the rule in force, or ''
  tokenizer TEXT NOT NULL,
  UNIQUE (server, tool, client, profile, policy, tokenizer)
) STRICT;

CREATE TABLE calls (
  id                        INTEGER PRIMARY KEY,
  source                    INTEGER NOT NULL REFERENCES sources,
  time                      INTEGER NOT NULL,
  latency                   INTEGER NOT NULL,
  -- As the server sent it.
  text_bytes                INTEGER NOT NULL,
  text_tokens               INTEGER NOT NULL,
  structured_bytes          INTEGER NOT NULL,
  structured_tokens         INTEGER NOT NULL,
  -- As the client got it.
  shipped_text_bytes        INTEGER NOT NULL,
  shipped_text_tokens       INTEGER NOT NULL,
  shipped_structured_bytes  INTEGER NOT NULL,
  shipped_structured_tokens INTEGER NOT NULL,
  records                   INTEGER NOT NULL,
  shipped_records           INTEGER NOT NULL,
  media_blocks              INTEGER NOT NULL,
  is_page                   INTEGER NOT NULL,
  shaping_failed            INTEGER NOT NULL,
  text_is_json              INTEGER NOT NULL,
  text_repeats              INTEGER NOT NULL,
  error                     TEXT NOT NULL, -- '', tool_error, cancelled, unanswered or a JSON-RPC code
  formats                   TEXT           -- JSON: {format: [text tokens with keep, with drop]}
) STRICT;

-- Summed over a source's calls, in tokens of compact JSON.
CREATE TABLE field_costs (
  source INTEGER NOT NULL REFERENCES sources,
  path   TEXT NOT NULL,
  tokens INTEGER NOT NULL,
  PRIMARY KEY (source, path)
) STRICT, WITHOUT ROWID;

-- The latest entry for each tool in a server's list.
CREATE TABLE definitions (
  source            INTEGER PRIMARY KEY REFERENCES sources,
  time              INTEGER NOT NULL,
  bytes             INTEGER NOT NULL,
  tokens            INTEGER NOT NULL,
  shipped_bytes     INTEGER NOT NULL,
  shipped_tokens    INTEGER NOT NULL,
  has_output_schema INTEGER NOT NULL
) STRICT;

-- Written only under --capture.
CREATE TABLE captures (
  call      INTEGER PRIMARY KEY REFERENCES calls,
  source    INTEGER NOT NULL REFERENCES sources,
  bytes     INTEGER NOT NULL,
  arguments TEXT NOT NULL,
  result    TEXT NOT NULL
) STRICT;
CREATE INDEX captures_by_source ON captures (source, call, bytes);

-- One row for each trial that has ended. The record is the trial as JSON.
CREATE TABLE trials (
  id         TEXT PRIMARY KEY,
  experiment TEXT NOT NULL,
  time       INTEGER NOT NULL, -- Unix microseconds
  record     TEXT NOT NULL,
  call_keys  TEXT NOT NULL     -- a JSON array: its calls, in order
) STRICT;

-- A call is saved as it ends, which is before its trial has a row.
CREATE TABLE trial_calls (
  trial  TEXT NOT NULL,
  key    TEXT NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (trial, key)
) STRICT;
