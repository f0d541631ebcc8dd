-- The tables of package sqlite, which explains them, and three more at the end.
-- Times are Unix microseconds.
CREATE TABLE sources (
  id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  server      TEXT NOT NULL,
  tool        TEXT NOT NULL,
  client      TEXT NOT NULL,
  profile     TEXT NOT NULL,
  policy      TEXT NOT NULL,
  tokenizer   TEXT NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  digest      TEXT NOT NULL UNIQUE,
  latest      BIGINT NOT NULL
);

CREATE TABLE calls (
  id                        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  source                    BIGINT NOT NULL,
  time                      BIGINT NOT NULL,
  latency                   BIGINT NOT NULL,
  text_bytes                BIGINT NOT NULL,
  text_tokens               BIGINT NOT NULL,
  structured_bytes          BIGINT NOT NULL,
  structured_tokens         BIGINT NOT NULL,
  shipped_text_bytes        BIGINT NOT NULL,
  shipped_text_tokens       BIGINT NOT NULL,
  shipped_structured_bytes  BIGINT NOT NULL,
  shipped_structured_tokens BIGINT NOT NULL,
  records                   BIGINT NOT NULL,
  shipped_records           BIGINT NOT NULL,
  media_blocks              BIGINT NOT NULL,
  is_page                   SMALLINT NOT NULL,
  shaping_failed            SMALLINT NOT NULL,
  text_is_json              SMALLINT NOT NULL,
  text_repeats              SMALLINT NOT NULL,
  built_in                  SMALLINT NOT NULL,
  unmeasured                SMALLINT NOT NULL,
  truncated                 SMALLINT NOT NULL,
  as_shown                  SMALLINT NOT NULL,
  error                     TEXT NOT NULL,
  formats                   TEXT NOT NULL,
  session                   TEXT NOT NULL,
  kind                      TEXT NOT NULL,
  uid                       TEXT COLLATE "C" NOT NULL UNIQUE
);
CREATE INDEX calls_by_time ON calls (time);

CREATE TABLE field_costs (
  source BIGINT NOT NULL,
  path   TEXT NOT NULL,
  tokens BIGINT NOT NULL,
  PRIMARY KEY (source, path)
);

CREATE TABLE definitions (
  source            BIGINT PRIMARY KEY,
  time              BIGINT NOT NULL,
  bytes             BIGINT NOT NULL,
  tokens            BIGINT NOT NULL,
  shipped_bytes     BIGINT NOT NULL,
  shipped_tokens    BIGINT NOT NULL,
  trim_tokens       BIGINT NOT NULL,
  brief_tokens      BIGINT NOT NULL,
  has_output_schema SMALLINT NOT NULL
);

CREATE TABLE captures (
  call      BIGINT PRIMARY KEY,
  source    BIGINT NOT NULL,
  bytes     BIGINT NOT NULL,
  arguments TEXT NOT NULL,
  result    TEXT NOT NULL
);
CREATE INDEX captures_by_source ON captures (source, call, bytes);

CREATE TABLE trials (
  id         TEXT COLLATE "C" PRIMARY KEY,
  experiment TEXT NOT NULL,
  time       BIGINT NOT NULL,
  record     TEXT NOT NULL,
  call_keys  TEXT NOT NULL
);

CREATE TABLE trial_calls (
  trial  TEXT NOT NULL,
  key    TEXT NOT NULL,
  record TEXT NOT NULL,
  PRIMARY KEY (trial, key)
);

-- The calls of each hour, in the tokens that the source's client shows its model.
-- It changes in the same transaction as calls. meter.Sum explains the columns.
CREATE TABLE call_sums (
  hour              BIGINT NOT NULL,
  source            BIGINT NOT NULL,
  kind              TEXT NOT NULL,
  earliest          BIGINT NOT NULL,
  latest            BIGINT NOT NULL,
  largest           BIGINT NOT NULL,
  calls             BIGINT NOT NULL,
  pages             BIGINT NOT NULL,
  errors            BIGINT NOT NULL,
  failures          BIGINT NOT NULL,
  unmeasured        BIGINT NOT NULL,
  built_in          BIGINT NOT NULL,
  seen              BIGINT NOT NULL,
  unshaped          BIGINT NOT NULL,
  page_tokens       BIGINT NOT NULL,
  error_tokens      BIGINT NOT NULL,
  prose_tokens      BIGINT NOT NULL,
  over_limit        BIGINT NOT NULL,
  shapeable         BIGINT NOT NULL,
  structured        BIGINT NOT NULL,
  unsure            BIGINT NOT NULL,
  data_tokens       BIGINT NOT NULL,
  long_results      BIGINT NOT NULL,
  beyond            BIGINT NOT NULL,
  timed             BIGINT NOT NULL,
  latency           BIGINT NOT NULL,
  -- What each format would save, with structured: keep and drop.
  json_compact_keep BIGINT NOT NULL,
  json_compact_drop BIGINT NOT NULL,
  toon_keep         BIGINT NOT NULL,
  toon_drop         BIGINT NOT NULL,
  toon_tab_keep     BIGINT NOT NULL,
  toon_tab_drop     BIGINT NOT NULL,
  toon_pipe_keep    BIGINT NOT NULL,
  toon_pipe_drop    BIGINT NOT NULL,
  dense_keep        BIGINT NOT NULL,
  dense_drop        BIGINT NOT NULL,
  yaml_keep         BIGINT NOT NULL,
  yaml_drop         BIGINT NOT NULL,
  smallest_keep     BIGINT NOT NULL,
  smallest_drop     BIGINT NOT NULL,
  PRIMARY KEY (hour, source, kind)
);

-- One conversation with one server. Calls with no session have one for each hour.
CREATE TABLE sessions (
  server      TEXT NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  session     BIGINT NOT NULL, -- a hash
  earliest    BIGINT NOT NULL,
  latest      BIGINT NOT NULL,
  PRIMARY KEY (session, server, user_name, host, environment)
);
CREATE INDEX sessions_by_time ON sessions (latest);

-- What a source's rows in field_costs and field_uses were summed over.
CREATE TABLE field_totals (
  source  BIGINT PRIMARY KEY,
  weight  BIGINT NOT NULL,
  studied BIGINT NOT NULL
);

-- After how many of the studied calls the agent repeated a field's value.
CREATE TABLE field_uses (
  source BIGINT NOT NULL,
  path   TEXT NOT NULL,
  calls  BIGINT NOT NULL,
  bytes  BIGINT NOT NULL,
  PRIMARY KEY (source, path)
);

-- One request through the gateway, as its provider counted it.
CREATE TABLE exchanges (
  uid         TEXT PRIMARY KEY,
  time        BIGINT NOT NULL,
  session     TEXT NOT NULL,
  api         TEXT NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  model       TEXT NOT NULL,
  policy      TEXT NOT NULL, -- a digest, or ''
  input       BIGINT NOT NULL,
  cache_read  BIGINT NOT NULL,
  cache_write BIGINT NOT NULL,
  output      BIGINT NOT NULL,
  removed     BIGINT NOT NULL
);
CREATE INDEX exchanges_by_time ON exchanges (time);

CREATE TABLE exchange_sums (
  hour        BIGINT NOT NULL,
  user_name   TEXT NOT NULL,
  host        TEXT NOT NULL,
  environment TEXT NOT NULL,
  model       TEXT NOT NULL,
  policy      TEXT NOT NULL,
  requests    BIGINT NOT NULL,
  input       BIGINT NOT NULL,
  cache_read  BIGINT NOT NULL,
  cache_write BIGINT NOT NULL,
  output      BIGINT NOT NULL,
  removed     BIGINT NOT NULL,
  PRIMARY KEY (hour, user_name, host, environment, model, policy)
);

CREATE TABLE settings (
  name  TEXT PRIMARY KEY, -- retention, in microseconds
  value BIGINT NOT NULL
);

-- Every batch rewrites rows of these. With room in the page, that touches no index.
ALTER TABLE sources SET (fillfactor = 50);
ALTER TABLE field_costs SET (fillfactor = 50);
ALTER TABLE field_totals SET (fillfactor = 50);

-- What a cap left out, for any replica to answer from.
CREATE TABLE handles (
  handle  TEXT PRIMARY KEY,
  expires BIGINT NOT NULL,
  entry   BYTEA NOT NULL
);

-- The secret that replicas put into their handles. It has one row.
CREATE TABLE handle_key (secret TEXT NOT NULL);
INSERT INTO handle_key VALUES (gen_random_uuid());

-- The number of these files that have been run. It has one row.
CREATE TABLE tokpare_schema (version BIGINT NOT NULL);
INSERT INTO tokpare_schema VALUES (0);
