-- From a runner's events to a run's scores.
SET LOCAL search_path = ablate_private;

-- Stores the events between two offsets of one attempt's file, on behalf of
-- attempt p_owner of the same job, which may be draining its predecessor.
-- Returns false, having stored nothing, if the owner has lost the job. It is
-- one statement, so a worker that freezes holds no lock, and it is safe to
-- repeat when the reply was lost.
CREATE FUNCTION ingest(
  p_job bigint, p_owner integer, p_attempt integer, p_to bigint,
  p_metrics text[], p_steps bigint[], p_values double precision[],
  p_scores jsonb, p_examples jsonb, p_facts jsonb)
RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM FROM attempt
  WHERE job_id = p_job AND number = p_owner AND state = 'running' FOR UPDATE;
  IF NOT FOUND THEN RETURN false; END IF;

  UPDATE attempt SET events_offset = p_to, facts = facts || p_facts
  WHERE job_id = p_job AND number = p_attempt AND events_offset < p_to
    AND NOT sealed;
  IF NOT FOUND THEN RETURN true; END IF;

  IF p_attempt > 1 THEN
    DELETE FROM point p USING (
      SELECT metric, min(step) AS step
      FROM unnest(p_metrics, p_steps) AS logged (metric, step)
      GROUP BY metric) AS resumed
    WHERE p.job_id = p_job AND p.metric = resumed.metric
      AND p.step >= resumed.step AND p.attempt < p_attempt;
    DELETE FROM score s USING (
      SELECT task, split, metric, min(step) AS step
      FROM jsonb_populate_recordset(NULL::score, p_scores)
      GROUP BY task, split, metric) AS resumed
    WHERE (s.job_id, s.task, s.split, s.metric)
        = (p_job, resumed.task, resumed.split, resumed.metric)
      AND s.step > resumed.step AND s.attempt < p_attempt;
    DELETE FROM example e USING (
      SELECT task, split, min(step) AS step
      FROM jsonb_populate_recordset(NULL::example, p_examples)
      GROUP BY task, split) AS resumed
    WHERE (e.job_id, e.task, e.split) = (p_job, resumed.task, resumed.split)
      AND e.step > resumed.step AND e.attempt < p_attempt;
  END IF;

  INSERT INTO point (job_id, attempt, metric, step, value)
  SELECT p_job, p_attempt, unnest(p_metrics), unnest(p_steps), unnest(p_values);

  PERFORM store_scores(p_job, p_attempt, p_scores);

  INSERT INTO example
  SELECT DISTINCT ON (task, split, step, example) p_job, task, split,
    coalesce(step, final_step()), example, counts, input, output, gold, p_attempt
  FROM jsonb_populate_recordset(NULL::example, p_examples) WITH ORDINALITY
  ORDER BY task, split, step, example, ordinality DESC
  ON CONFLICT (job_id, task, split, step, example) DO UPDATE SET
    counts = excluded.counts, input = excluded.input, output = excluded.output,
    gold = excluded.gold, attempt = excluded.attempt;
  RETURN true;
END $$;

-- A score given twice keeps its last value.
CREATE FUNCTION store_scores(p_job bigint, p_attempt integer, p_scores jsonb)
RETURNS void LANGUAGE sql
BEGIN ATOMIC
  INSERT INTO score
  SELECT DISTINCT ON (task, split, metric, step) p_job, task, split, metric,
    coalesce(step, final_step()), value, p_attempt
  FROM jsonb_populate_recordset(NULL::score, p_scores) WITH ORDINALITY
  ORDER BY task, split, metric, step, ordinality DESC
  ON CONFLICT (job_id, task, split, metric, step) DO UPDATE SET
    value = excluded.value, attempt = excluded.attempt;
END;

CREATE FUNCTION is_finite(p_value double precision) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN abs(p_value) < 'Infinity';

-- The step with the best validation score, averaged over tasks. Steps that
-- have every task come first, and then those that also have a test score.
CREATE FUNCTION best_step(p_job bigint, p_metric text, p_goal text)
RETURNS bigint LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT step FROM score
  WHERE job_id = p_job AND metric = p_metric AND step <> final_step()
  GROUP BY step
  HAVING is_finite(avg(value) FILTER (WHERE split = 'validation'))
  ORDER BY count(*) FILTER (WHERE split = 'validation') DESC,
    bool_or(split = 'test') DESC,
    avg(value) FILTER (WHERE split = 'validation')
      * CASE p_goal WHEN 'max' THEN 1 ELSE -1 END DESC,
    step
  LIMIT 1;
END;

-- Chooses what a job that ended well gives one run.
CREATE FUNCTION settle(p_run bigint, p_job bigint) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  wanted record;
  chosen_step bigint;
  found_flaw text;
  cause text;
BEGIN
  SELECT s.metric, s.goal INTO wanted
  FROM run r JOIN study s ON s.id = r.study_id WHERE r.id = p_run;
  chosen_step := best_step(p_job, wanted.metric, wanted.goal);

  DELETE FROM chosen_score WHERE run_id = p_run AND job_id = p_job;
  INSERT INTO chosen_score
  SELECT DISTINCT ON (task, split, metric) p_run, p_job, task, split, metric, value
  FROM score WHERE job_id = p_job
    -- The mean over tasks is computed, not taken on trust.
    AND (task <> 'mean' OR NOT EXISTS (
      SELECT FROM score WHERE job_id = p_job AND task <> 'mean'))
  ORDER BY task, split, metric, step = chosen_step DESC, step DESC;
  UPDATE chosen_score c SET partial = counted.partial FROM (
    SELECT split, metric,
      count(*) < max(count(*)) OVER (PARTITION BY split) AS partial
    FROM chosen_score WHERE run_id = p_run GROUP BY split, metric) AS counted
  WHERE (c.run_id, c.split, c.metric) = (p_run, counted.split, counted.metric)
    AND c.partial <> counted.partial;

  DELETE FROM chosen_examples WHERE run_id = p_run AND job_id = p_job;
  INSERT INTO chosen_examples
  SELECT p_run, p_job, task, split,
    coalesce(max(step) FILTER (WHERE step = chosen_step), max(step))
  FROM example WHERE job_id = p_job GROUP BY task, split;

  SELECT 'diverged', format('its %s %s is %s', split, metric, value)
  INTO found_flaw, cause FROM chosen_score
  WHERE run_id = p_run AND job_id = p_job AND metric = wanted.metric
    AND split IN ('validation', 'test') AND NOT is_finite(value)
  ORDER BY split LIMIT 1;
  IF NOT FOUND AND (SELECT scored FROM job WHERE id = p_job) THEN
    SELECT 'failed', format(
      'it ended without a validation or test score for %s; it reported %s',
      wanted.metric,
      coalesce(string_agg(DISTINCT split || ' ' || metric, ', '), 'no scores'))
    INTO found_flaw, cause FROM chosen_score
    WHERE run_id = p_run AND job_id = p_job
    HAVING count(*) FILTER (
      WHERE metric = wanted.metric AND split IN ('validation', 'test')) = 0;
  END IF;

  UPDATE run_job
  SET settled = true, step = chosen_step, flaw = found_flaw, flaw_cause = cause
  WHERE run_id = p_run AND job_id = p_job;
END $$;
