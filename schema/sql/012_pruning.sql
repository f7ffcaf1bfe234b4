-- What pruning records; docs/pruning.md has the rules. A contest is the `tune`
-- candidates of one cell. Each training's validation score is stored at two rungs.
SET LOCAL search_path = ablate_private;

ALTER TABLE study ADD COLUMN prune boolean NOT NULL DEFAULT false;
-- Why its candidate is out of its contest; null unless it is.
ALTER TABLE run ADD COLUMN pruned text;
-- It may not run, since every run that wants it is waiting for rivals.
ALTER TABLE job ADD COLUMN held boolean NOT NULL DEFAULT false;
CREATE INDEX job_held ON job (id) WHERE held;
CREATE INDEX job_ready ON job (place) WHERE state = 'queued' AND NOT held;
DROP INDEX job_queue;

ALTER TABLE attempt DROP CONSTRAINT attempt_state_check,
  ADD CONSTRAINT attempt_state_check CHECK (state IN (
    'running', 'succeeded', 'diverged', 'out_of_memory', 'timed_out', 'failed',
    'cancelled', 'interrupted', 'lost', 'paused', 'pruned'));

-- One training of one run, in a contest.
CREATE TABLE contestant (
  run_id bigint NOT NULL,
  job_id bigint NOT NULL,
  contest text NOT NULL,
  -- Candidates that have the same trainings count as one.
  candidate text NOT NULL,
  held boolean NOT NULL DEFAULT false,
  -- It runs to its end first, to show how long a training is.
  pilot boolean NOT NULL DEFAULT false,
  -- Its best validation score up to each rung that it has reached, with the sign
  -- that makes higher better. They are kept, since a trainer that cannot resume
  -- starts its scores again.
  merits numeric[] NOT NULL DEFAULT '{}',
  -- Of the first of those: what it measures, on how many examples, and the
  -- attempt that gave it.
  scale text,
  examples bigint,
  attempt integer,
  PRIMARY KEY (run_id, job_id),
  FOREIGN KEY (run_id, job_id) REFERENCES run_job ON DELETE CASCADE
);
CREATE INDEX contestant_by_contest ON contestant (contest);
CREATE INDEX contestant_by_job ON contestant (job_id);

-- At a rung, trainings have done one part in `parts`, and one candidate in
-- `one_in` goes on.
CREATE VIEW rung (number, parts, one_in, words) AS
VALUES (1, 9, 3, 'a ninth'), (2, 3, 9, 'a third');

CREATE OR REPLACE VIEW wanted_job AS
SELECT r.study_id, rj.job_id, rj.run_id
FROM run r JOIN run_job rj ON rj.run_id = r.id
WHERE r.current AND r.cancelled IS NULL AND r.discarded IS NULL
  AND r.pruned IS NULL AND NOT r.superseded;

CREATE OR REPLACE VIEW ready_job AS
SELECT * FROM job j
WHERE state = 'queued' AND NOT held AND (needs = '{}' OR NOT EXISTS (
  SELECT FROM job needed
  WHERE needed.key = ANY (j.needs) AND needed.state <> 'succeeded'));

-- state_precedence() is made from schema/states.h before each migration.
CREATE OR REPLACE VIEW run_job_state AS
SELECT run_id, job_id, state, error, state_precedence(state) AS precedence
FROM (
  SELECT rj.run_id, rj.job_id, coalesce(rj.flaw, j.state) AS state,
    coalesce(rj.flaw_cause, j.error) AS error
  FROM run_job rj JOIN job j ON j.id = rj.job_id) AS seen;

-- A run that had ended before its candidate was pruned keeps its state.
CREATE OR REPLACE VIEW current_run AS
SELECT r.id, r.study_id, r.seed, r.levels, r.settings,
  CASE WHEN r.discarded IS NOT NULL THEN 'discarded'
       WHEN stopped.why IS NOT NULL THEN 'pruned'
       WHEN r.cancelled IS NOT NULL THEN 'cancelled' ELSE worst.state END AS state,
  coalesce(r.discarded, stopped.why, r.cancelled, worst.error) AS error,
  r.superseded, r.accepted, r.notes, r.pruned IS NOT NULL AS eliminated
FROM run r JOIN run_job_state worst ON worst.run_id = r.id, LATERAL (
  SELECT CASE WHEN r.cancelled IS NOT NULL
    OR worst.state IN ('cancelled', 'running', 'queued') THEN r.pruned END) AS stopped (why)
WHERE r.current AND NOT EXISTS (
  SELECT FROM run_job_state other
  WHERE other.run_id = r.id AND other.job_id <> worst.job_id
    AND (other.precedence, other.job_id) < (worst.precedence, worst.job_id));

-- One number for a run, split and metric: the plain mean over its tasks, if
-- every task has that metric.
CREATE VIEW overall_score AS
SELECT run_id, split, metric, avg(value ORDER BY task) AS value,
  array_agg(task ORDER BY task) AS tasks
FROM chosen_score WHERE NOT partial GROUP BY run_id, split, metric;

CREATE OR REPLACE FUNCTION overall_scores(p_run bigint)
RETURNS TABLE (split text, metric text, value double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT split, metric, value FROM overall_score WHERE run_id = p_run;
END;

-- What a run's validation score is a measure of. Runs are compared only if this
-- is equal: the same tasks and, for perplexity, the same tokens.
CREATE FUNCTION validation_of(p_run bigint, p_metric text)
RETURNS TABLE (value double precision, scale text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
  SELECT value, concat(tasks, CASE p_metric WHEN 'perplexity' THEN tokenizations_of(p_run) END)
  FROM overall_score
  WHERE run_id = p_run AND split = 'validation' AND metric = p_metric AND is_finite(value);
END;

-- Reading trainings.

-- The latest value that a job's attempts gave a fact.
CREATE FUNCTION job_fact(p_job bigint, p_name text) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT facts -> p_name FROM attempt WHERE job_id = p_job AND facts ? p_name
        ORDER BY number DESC LIMIT 1);

CREATE FUNCTION total_steps(p_job bigint) RETURNS numeric LANGUAGE sql STABLE
RETURN (SELECT CASE WHEN jsonb_typeof(steps) = 'number' AND steps > '0' THEN steps::numeric END
        FROM job_fact(p_job, 'total_steps') AS steps);

-- What a job has reported of validation while it trained: the study's metric, as
-- scores or else as a curve; or else the curve that a built-in task logs.
-- p_counted has scores from its examples, which are not stored until it ends.
-- Step 0 is left out, since that may be the untrained model.
CREATE FUNCTION validations(p_job bigint, s study, p_counted jsonb)
RETURNS TABLE (step bigint, merit numeric, scale text, is_curve boolean)
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  WITH given AS (
    SELECT 1 AS source, metric, s.goal, task, step, value FROM (
      SELECT DISTINCT ON (task, step) * FROM (
        SELECT task, split, metric, step, value, true AS counted
        FROM jsonb_populate_recordset(NULL::score, p_counted)
        UNION ALL
        SELECT task, split, metric, step, value, false FROM score WHERE job_id = p_job
      ) AS either WHERE split = 'validation' AND metric = s.metric
      ORDER BY task, step, counted DESC) AS scores
    UNION ALL
    SELECT source, curve.metric, goal, 'main', step, value
    FROM (VALUES (2, s.metric, s.goal), (3, 'f1', 'max'), (4, 'accuracy', 'max'),
        (5, 'perplexity', 'min'), (6, 'loss', 'min')) AS curve (source, metric, goal)
    JOIN point p ON p.job_id = p_job AND p.metric = ('validation_' || curve.metric) COLLATE "C"
    WHERE source = 2 OR s.runner <> 'command'
  ), usable AS (SELECT * FROM given WHERE step > 0 AND step <> final_step())
  SELECT step,
    CASE WHEN is_finite(avg(value))
      THEN avg(value::numeric) * CASE goal WHEN 'max' THEN 1 ELSE -1 END
      ELSE '-Infinity' END,
    concat(metric, array_agg(task ORDER BY task),
      -- These are per token, so they depend on the tokenizer and on what is asked.
      CASE WHEN metric IN ('perplexity', 'loss') THEN (
        SELECT concat(job_fact(id, 'tokenization'), launch #> '{payload,model}',
          launch #> '{payload,prompting}')
        FROM job WHERE id = p_job) END),
    source > 1
  FROM usable WHERE source = (SELECT min(source) FROM usable)
  GROUP BY step, source, metric, goal
$$;

CREATE FUNCTION validation_examples(p_job bigint, p_step bigint) RETURNS bigint
LANGUAGE sql STABLE
RETURN (SELECT count(*) FROM example
        WHERE job_id = p_job AND split = 'validation' AND step = p_step);

-- The training whose number of validations stands for its rivals'.
CREATE FUNCTION first_to_finish(p_contest text) RETURNS bigint LANGUAGE sql STABLE
RETURN (SELECT id FROM contestant JOIN job ON id = job_id
        WHERE contest = p_contest AND state = 'succeeded' ORDER BY finished_at, id LIMIT 1);

-- Whether every task and example of a validation has been reported. It has if
-- the trainer has gone on, or if it is as large as one that a rival completed.
CREATE FUNCTION is_complete(c contestant, p_step bigint, p_scale text)
RETURNS boolean LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT EXISTS (SELECT FROM job WHERE id = c.job_id AND state = 'succeeded')
    OR EXISTS (SELECT FROM score WHERE job_id = c.job_id AND split = 'validation'
               AND step > p_step AND step <> final_step())
    OR coalesce(
      (SELECT bool_or(scale = p_scale AND examples = (SELECT validation_examples(c.job_id, p_step)))
       FROM contestant WHERE contest = c.contest),
      EXISTS (SELECT FROM point WHERE job_id = c.job_id AND step > p_step))
    OR EXISTS (SELECT FROM example WHERE job_id = c.job_id AND split = 'validation'
               AND step > p_step AND step <> final_step())
$$;

-- Returns the contestant with the rungs that it has reached since it was stored.
-- A rung is at the nearest validation, unless that is the last.
CREATE FUNCTION measure(c contestant, p_counted jsonb DEFAULT '[]') RETURNS contestant
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
  s study := (SELECT s FROM study s JOIN run r ON r.study_id = s.id WHERE r.id = c.run_id);
  steps numeric := total_steps(c.job_id);
  length numeric := coalesce(steps, (
    SELECT nullif(count(*), 0) FROM validations(first_to_finish(c.contest), s, '[]')));
  reached record;
BEGIN
  IF c.attempt <= (SELECT discarded_attempts FROM job WHERE id = c.job_id) THEN
    SELECT '{}', NULL, NULL, NULL INTO c.merits, c.scale, c.examples, c.attempt;
  END IF;
  FOR reached IN
    SELECT DISTINCT ON (number) * FROM rung, (
      SELECT *, max(merit) OVER earlier AS best, done - lag(done, 1, 0::bigint) OVER earlier AS gap
      FROM (
        SELECT *, CASE WHEN steps IS NULL THEN row_number() OVER (ORDER BY step) ELSE step END AS done
        FROM validations(c.job_id, s, p_counted)) AS counted
      WINDOW earlier AS (ORDER BY step)) AS v
    WHERE number > cardinality(c.merits) AND done < length AND (done + gap / 2.0) * parts >= length
    ORDER BY number, step
  LOOP
    EXIT WHEN NOT (reached.is_curve OR is_complete(c, reached.step, reached.scale));
    IF c.merits = '{}' THEN
      SELECT reached.scale, validation_examples(id, reached.step), attempt
      INTO c.scale, c.examples, c.attempt FROM job WHERE id = c.job_id;
    END IF;
    c.merits := c.merits || reached.best;
  END LOOP;
  RETURN c;
END $$;

CREATE FUNCTION store_merits(c contestant) RETURNS void LANGUAGE sql
SET search_path FROM CURRENT AS $$
  UPDATE contestant SET (merits, scale, examples, attempt) = (c.merits, c.scale, c.examples, c.attempt)
  WHERE (run_id, job_id) = (c.run_id, c.job_id) AND merits <> c.merits
$$;

-- A study's runs, and whether each has the `tune` values that won its cell on
-- validation. Only the candidates that diverged least contend, so that none
-- wins by losing its weak seeds. Any other missing run says nothing about its
-- candidate, so while a contender has no score at all, none is chosen.
-- reports/stats/recommendation.cpp applies the same rules to the tuned cells.
--
-- A pruned candidate does not contend. That goes for one that happened to finish
-- as well, or else a level would gain from runs that another study had made. If
-- nothing at all was stopped, tuning is in full.
CREATE OR REPLACE FUNCTION tuned_runs(p_study bigint)
RETURNS TABLE (run_id bigint, selected boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
  WITH candidate AS (
    SELECT r.levels - s.tuned_axes AS cell, array_agg(r.id) AS runs,
      min(r.id) AS id,
      bool_or(r.eliminated) AND EXISTS (
        SELECT FROM current_run WHERE study_id = p_study AND state = 'pruned') AS pruned,
      count(*) FILTER (WHERE r.state = 'diverged') AS diverged,
      jsonb_object_agg(r.seed || v.scale, v.merit)
        FILTER (WHERE v.merit IS NOT NULL) AS merits,
      array_agg(r.seed || v.scale ORDER BY r.seed)
        FILTER (WHERE v.merit IS NOT NULL) AS scored_on,
      sum(v.merit) AS merit,
      -- Passing a limit on every seed, of two or more, is the candidate's own doing.
      bool_or(r.state NOT IN ('succeeded', 'diverged', 'discarded'))
        AND count(*) FILTER (WHERE r.state IN ('out_of_memory', 'timed_out'))
          < greatest(2, count(*) FILTER (WHERE r.state <> 'discarded')) AS unresolved
    FROM study s JOIN current_run r ON r.study_id = s.id
    LEFT JOIN LATERAL (
      SELECT scale, value::numeric * CASE s.goal WHEN 'max' THEN 1 ELSE -1 END AS merit
      FROM validation_of(r.id, s.metric)) AS v ON r.state = 'succeeded'
    WHERE s.id = p_study AND s.tuned_axes <> '{}'
    GROUP BY s.id, r.levels
  ), ranked AS (
    SELECT *, stands AND diverged = min(diverged) FILTER (WHERE stands) OVER (PARTITION BY cell) AS contends,
      -- Of those scored on the same seeds only the best can win, which keeps
      -- the comparisons below from growing with the square of the candidates.
      row_number() OVER (
        PARTITION BY cell, stands, diverged, scored_on ORDER BY merit DESC, id) = 1 AS leads,
      jsonb_build_object('id', id, 'merits', coalesce(merits, '{}')) AS entry
    FROM candidate,
      LATERAL (SELECT (merit IS NOT NULL OR unresolved) AND NOT pruned) AS own (stands)
  ), contest AS (
    SELECT count(*) = 1 AS alone,
      array_agg(entry || jsonb_build_object('runs', runs)) AS entries,
      array_agg(entry) FILTER (WHERE contends) AS contenders,
      array_agg(entry) FILTER (WHERE contends AND leads) AS leaders
    FROM ranked GROUP BY cell
  ), decided AS MATERIALIZED (
    SELECT alone, entries, (
      SELECT leader -> 'id' FROM unnest(leaders) AS leader
      WHERE beats_all(leader, contenders)) AS winner
    FROM contest)
  SELECT jsonb_array_elements(entry -> 'runs')::bigint,
    alone OR (entry -> 'id' = winner) IS TRUE
  FROM decided, unnest(entries) AS entry
  UNION ALL
  SELECT r.id, true FROM study s JOIN run r ON r.study_id = s.id
  WHERE s.id = p_study AND s.tuned_axes = '{}' AND r.current;
END;

COMMENT ON COLUMN ablate.runs.state IS
  'queued, running, succeeded, diverged, out_of_memory, timed_out, failed, '
  'cancelled, discarded or pruned';
COMMENT ON COLUMN ablate.attempts.state IS
  'A run''s state other than queued; or lost; interrupted if it was asked to stop; '
  'or paused, to wait for the candidates that it is pruned against';
