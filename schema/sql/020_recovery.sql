SET LOCAL search_path = ablate_private;

-- When the server was first seen up after its last crash. Recovery can take
-- minutes, and need not restart the postmaster, but it empties unlogged tables.
CREATE UNLOGGED TABLE recovery (ended_at timestamptz NOT NULL);

INSERT INTO recovery (ended_at) VALUES ('-infinity');

-- No lease expires until one lease period after the server came back.
CREATE OR REPLACE FUNCTION lease_expired(w worker) RETURNS boolean LANGUAGE sql STABLE
RETURN now() > w.lease + greatest(
  w.heartbeat_at, pg_postmaster_start_time(),
  (SELECT coalesce(max(ended_at), now()) FROM recovery));
