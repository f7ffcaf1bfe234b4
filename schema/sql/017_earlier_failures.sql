-- A run that had failed when its version ended stays failed in that version.
SET LOCAL search_path = ablate_private;

-- The state of such a run's copy, whose `cancelled` holds the cause.
ALTER TABLE run ADD COLUMN failed_as text;

CREATE OR REPLACE VIEW current_run AS
SELECT r.id, r.study_id, r.seed, r.levels, r.settings,
  CASE WHEN r.discarded IS NOT NULL THEN 'discarded'
       WHEN stopped.why IS NOT NULL THEN 'pruned'
       WHEN r.cancelled IS NOT NULL THEN coalesce(r.failed_as, 'cancelled')
       ELSE worst.state END AS state,
  coalesce(r.discarded, stopped.why, r.cancelled, worst.error) AS error,
  r.superseded, r.accepted, r.notes, r.pruned IS NOT NULL AS eliminated
FROM run r JOIN run_job_state worst ON worst.run_id = r.id, LATERAL (
  SELECT CASE WHEN r.failed_as IS NULL AND (r.cancelled IS NOT NULL
    OR worst.state IN ('cancelled', 'running', 'queued')) THEN r.pruned END) AS stopped (why)
WHERE r.current AND NOT EXISTS (
  SELECT FROM run_job_state other
  WHERE other.run_id = r.id AND other.job_id <> worst.job_id
    AND (other.precedence, other.job_id) < (worst.precedence, worst.job_id));

ALTER FUNCTION begin_version RENAME TO begin_version_without_failures;
CREATE FUNCTION begin_version(p_study bigint, p_changes text[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM begin_version_without_failures(p_study, p_changes);
  UPDATE run copy SET failed_as = seen.state, cancelled = coalesce(seen.error, '')
  FROM current_run seen JOIN run r USING (id)
  WHERE seen.study_id = p_study AND seen.state IN ('failed', 'out_of_memory', 'timed_out')
    AND copy.study_id = (SELECT max(id) FROM study WHERE version_of = p_study)
    AND copy.key = r.key;
END $$;
