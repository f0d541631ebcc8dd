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
  UNIQUE (server, tool, client, profile, policy, tokenizer, user_name, host, environment)
) STRICT;
INSERT INTO labelled_sources SELECT *, '', '', '' FROM sources;
DROP TABLE sources;
ALTER TABLE labelled_sources RENAME TO sources;

ALTER TABLE calls ADD COLUMN uid TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN kind TEXT NOT NULL DEFAULT '';
UPDATE calls SET uid = printf('v1-%x-%x-%x-%x', time, id, latency, text_bytes);
CREATE UNIQUE INDEX calls_by_uid ON calls (uid);

ALTER TABLE definitions ADD COLUMN trim_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE definitions ADD COLUMN brief_tokens INTEGER NOT NULL DEFAULT 0;

CREATE TABLE exchanges (
  uid         TEXT PRIMARY KEY,
  time        INTEGER NOT NULL,
  session     TEXT NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  api         TEXT NOT NULL,
  model       TEXT NOT NULL,
  policy      TEXT NOT NULL,
  input       INTEGER NOT NULL,
  cache_read  INTEGER NOT NULL,
  cache_write INTEGER NOT NULL,
  output      INTEGER NOT NULL,
  removed     INTEGER NOT NULL
) STRICT;
