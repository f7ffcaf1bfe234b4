-- Parts of a tuning rule that neither a lost run nor a missing task can decide.
-- tuned_runs() in 012_pruning.sql puts them together.
SET LOCAL search_path = ablate_private;

-- With its owner's rights, since a role that reads a study's view may not read
-- these tables.
CREATE FUNCTION tokenizations_of(p_run bigint) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER
RETURN ARRAY(
  SELECT a.facts ->> 'tokenization'
  FROM run_job rj JOIN job j ON j.id = rj.job_id
  JOIN attempt a ON (a.job_id, a.number) = (j.id, j.attempt)
  WHERE rj.run_id = p_run AND a.facts ? 'tokenization' ORDER BY j.id);

-- Each candidate is {id, merits}, where `merits` maps a seed and scale to a
-- score for which higher is better. One beats another on the keys that both
-- have, so not at all if there are none. The earlier wins a tie.
CREATE FUNCTION beats_all(p_candidate jsonb, p_rivals jsonb[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN NOT EXISTS (
  SELECT FROM unnest(p_rivals) AS rival, LATERAL (
    SELECT sum(own.value::numeric - (rival -> 'merits' -> own.key)::numeric) AS lead
    FROM jsonb_each(p_candidate -> 'merits') AS own) AS shared
  WHERE (lead > 0 OR (lead = 0 AND p_candidate -> 'id' <= rival -> 'id')) IS NOT TRUE);

COMMENT ON COLUMN ablate.contrasts.provisional IS
  'Whether it rests on fewer than three seeds, or awaits runs that are pending or need a retry';
