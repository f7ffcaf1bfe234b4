-- What runs amount to, and the public views of it.
SET LOCAL search_path = ablate_private;

-- Each job's state as one run sees it. The lowest precedence is the run's.
CREATE VIEW run_job_state AS
SELECT run_id, job_id, state, error, array_position(ARRAY[
    'diverged', 'failed', 'out_of_memory', 'timed_out', 'running', 'queued',
    'cancelled', 'succeeded'], state) AS precedence
FROM (
  SELECT rj.run_id, rj.job_id, coalesce(rj.flaw, j.state) AS state,
    coalesce(rj.flaw_cause, j.error) AS error
  FROM run_job rj JOIN job j ON j.id = rj.job_id) AS seen;

-- As plain joins, so that a study is read in one pass and a run by its index.
CREATE VIEW current_run AS
SELECT r.id, r.study_id, r.seed, r.levels, r.settings,
  CASE WHEN r.cancelled IS NULL THEN worst.state ELSE 'cancelled' END AS state,
  coalesce(r.cancelled, worst.error) AS error
FROM run r JOIN run_job_state worst ON worst.run_id = r.id
WHERE r.current AND NOT EXISTS (
  SELECT FROM run_job_state other
  WHERE other.run_id = r.id AND other.job_id <> worst.job_id
    AND (other.precedence, other.job_id) < (worst.precedence, worst.job_id));

-- One number for a run, split and metric: the plain mean over its tasks, if
-- every task has that metric.
CREATE FUNCTION overall_scores(p_run bigint)
RETURNS TABLE (split text, metric text, value double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT split, metric, avg(value ORDER BY task) FROM chosen_score
  WHERE run_id = p_run AND NOT partial GROUP BY split, metric;
END;

-- A study's runs, and whether each has the `tune` values that won its cell on
-- validation. Values that finished fewer seeds rank lower, so that none wins by
-- losing its weak seeds.
CREATE FUNCTION tuned_runs(p_study bigint)
RETURNS TABLE (run_id bigint, selected boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
  WITH candidate AS (
    SELECT r.levels - s.tuned_axes AS cell, array_agg(r.id) AS runs,
      count(v.value) AS seeds, min(r.id) AS first_run,
      avg(v.value ORDER BY r.seed)
        * CASE s.goal WHEN 'max' THEN 1 ELSE -1 END AS merit
    FROM study s JOIN current_run r ON r.study_id = s.id
    LEFT JOIN LATERAL overall_scores(r.id) v
      ON r.state = 'succeeded' AND v.split = 'validation' AND v.metric = s.metric
    WHERE s.id = p_study AND s.tuned_axes <> '{}'
    GROUP BY s.id, r.levels
  ), ranked AS (
    SELECT runs, count(*) OVER (PARTITION BY cell) = 1 OR (
      seeds > 0 AND row_number() OVER (
        PARTITION BY cell ORDER BY seeds DESC, merit DESC, first_run) = 1) AS won
    FROM candidate)
  SELECT unnest(runs), won FROM ranked
  UNION ALL
  SELECT r.id, true FROM study s JOIN run r ON r.study_id = s.id
  WHERE s.id = p_study AND s.tuned_axes = '{}' AND r.current;
END;

CREATE SCHEMA ablate;
COMMENT ON SCHEMA ablate IS 'Studies, runs and results';
CREATE SCHEMA study;
COMMENT ON SCHEMA study IS 'A view for each study, with a column for each axis';

CREATE VIEW ablate.studies AS
SELECT name AS study, metric, goal, margin, runner, file, axes, excluded,
  created_at
FROM study;

CREATE VIEW ablate.runs AS
SELECT s.name AS study, r.id AS run_id, r.seed, r.levels, r.settings, r.state,
  r.error
FROM study s JOIN current_run r ON r.study_id = s.id;

CREATE VIEW ablate.scores AS
SELECT r.study, r.run_id, c.task, c.split, c.metric, c.value
FROM ablate.runs r, LATERAL (
  SELECT task, split, metric, value FROM chosen_score WHERE run_id = r.run_id
  UNION ALL
  SELECT 'mean', split, metric, value FROM overall_scores(r.run_id)
  WHERE (SELECT min(task) <> max(task) FROM chosen_score
         WHERE run_id = r.run_id)) AS c
WHERE r.state = 'succeeded';

CREATE VIEW ablate.curves AS
SELECT s.name AS study, r.id AS run_id, p.job_id,
  p.metric COLLATE "default" AS metric, p.step, p.value, p.logged_at
FROM study s JOIN run r ON r.study_id = s.id AND r.current
JOIN run_job rj ON rj.run_id = r.id JOIN point p ON p.job_id = rj.job_id;

CREATE VIEW ablate.examples AS
SELECT r.study, r.run_id, task, split, e.example, e.counts, e.input, e.output,
  e.gold
FROM ablate.runs r JOIN chosen_examples c USING (run_id)
JOIN example e USING (job_id, task, split, step)
WHERE r.state = 'succeeded';

CREATE VIEW ablate.attempts AS
SELECT s.name AS study, r.id AS run_id, a.job_id, j.kind, a.number AS attempt,
  a.state, a.host, a.started_at, a.finished_at, a.peak_memory, a.error,
  a.warning, a.log_tail, a.facts
FROM study s JOIN run r ON r.study_id = s.id AND r.current
JOIN run_job rj ON rj.run_id = r.id JOIN job j ON j.id = rj.job_id
JOIN attempt a ON a.job_id = j.id;

COMMENT ON VIEW ablate.studies IS 'One row per study';
COMMENT ON VIEW ablate.runs IS 'One row per run of a study''s current grid';
COMMENT ON VIEW ablate.scores IS 'One row per final score of a succeeded run';
COMMENT ON VIEW ablate.curves IS 'One row per logged point';
COMMENT ON VIEW ablate.examples IS
  'One row per scored example of a succeeded run';
COMMENT ON VIEW ablate.attempts IS 'One row per attempt of a run''s job';

-- A column means the same in every view that has it, unless its view is named.
DO $$
DECLARE
  target record;
BEGIN
  FOR target IN
    SELECT DISTINCT ON (c.table_name, c.column_name)
      c.table_name, c.column_name, meaning.text
    FROM information_schema.columns c JOIN (VALUES
      ('study', 'The study''s name'),
      ('run_id', 'The run: one cell of the grid with one seed'),
      ('job_id', 'The unit of work; runs and studies may share one'),
      ('task', 'The task; "main" if unnamed, "mean" for the mean of several'),
      ('split', 'The part of the data, such as validation or test'),
      ('metric', 'The metric''s name'),
      ('value', 'The metric''s value; may be NaN or infinite'),
      ('error', 'Why it did not succeed'),
      ('studies.metric', 'The primary metric'),
      ('goal', 'Whether the primary metric is better at its max or its min'),
      ('margin', 'A difference smaller than this does not matter'),
      ('runner', 'A built-in runner''s name, or "command"'),
      ('file', 'The study file''s path'),
      ('axes', 'Each axis with its levels; the first level is the baseline'),
      ('excluded', 'The cells left out of the grid, each with its reason'),
      ('created_at', 'When the study was first submitted'),
      ('seed', 'The random seed'),
      ('levels', 'The level of each axis that applies to this run'),
      ('settings', 'Every setting, with defaults filled in'),
      ('runs.state', 'queued, running, succeeded, diverged, out_of_memory, '
        'timed_out, failed or cancelled'),
      ('step', 'The step that the runner gave'),
      ('logged_at', 'When the point reached the database'),
      ('example', 'The example''s identifier'),
      ('counts', 'What scores are computed from, such as tp, fp and fn'),
      ('input', 'What the model was given'),
      ('output', 'What the model answered'),
      ('gold', 'The right answer'),
      ('kind', 'What the job does: train, evaluate or command'),
      ('attempt', 'The attempt''s number within its job, from 1'),
      ('attempts.state', 'A run''s state other than queued; or lost, or '
        'interrupted if it was asked to stop'),
      ('host', 'The machine that ran it'),
      ('started_at', 'When a worker claimed it'),
      ('finished_at', 'When it ended; null while it runs'),
      ('peak_memory', 'The most resident memory that it held, in bytes'),
      ('warning', 'What was skipped in its events file or cut from its log'),
      ('log_tail', 'The end of its standard output and error'),
      ('facts', 'Versions, device, git state and what the runner reported')
    ) AS meaning (name, text)
      ON meaning.name IN (c.column_name, c.table_name || '.' || c.column_name)
    WHERE c.table_schema = 'ablate'
    ORDER BY c.table_name, c.column_name, length(meaning.name) DESC
  LOOP
    EXECUTE format('COMMENT ON COLUMN ablate.%I.%I IS %L',
      target.table_name, target.column_name, target.text);
  END LOOP;
END $$;
