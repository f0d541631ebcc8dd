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
