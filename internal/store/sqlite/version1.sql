-- Shows a reader a store of version 1 in the present schema, without its sums.
-- Temporary objects hide the file's own, and are the connection's alone.
PRAGMA temp_store = memory;
CREATE TEMP VIEW sources AS SELECT *, '' AS user_name, '' AS host, '' AS environment FROM main.sources;
CREATE TEMP VIEW calls AS SELECT *,
  printf('v1-%x-%x-%x-%x', time, id, latency, text_bytes) AS uid, -- as the upgrade makes it
  '' AS session, '' AS kind, 0 AS built_in, 0 AS unmeasured, 0 AS truncated, 0 AS as_shown
  FROM main.calls;
CREATE TEMP VIEW definitions AS SELECT *, 0 AS trim_tokens, 0 AS brief_tokens FROM main.definitions;
