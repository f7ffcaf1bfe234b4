-- Curves packed for drawing, so that a page need not read every point.
SET LOCAL search_path = ablate_private;

-- Null for the scores that were stored before this.
ALTER TABLE score ADD COLUMN logged_at timestamptz;
ALTER TABLE score ALTER COLUMN logged_at SET DEFAULT now();

-- Points, whose split and task are empty, and scores. Neither branch may have a
-- WHERE, which would keep the planner from reading steps in order from an index.
CREATE VIEW logged_value AS
SELECT job_id, '' AS split, '' AS task, metric, step, value, attempt, logged_at FROM point
UNION ALL
SELECT job_id, split, task, metric COLLATE "C", step, value, attempt,
  -- One without a line was computed from examples when its job ended.
  CASE WHEN line IS NOT NULL THEN logged_at END AS logged_at
FROM score;

-- What tells a job's points from those of its run's other jobs.
CREATE FUNCTION points_task(p_kind text, p_subject text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE p_kind WHEN 'evaluate' THEN trim('evaluation ' || p_subject) ELSE p_subject END;

-- How long a job had run when it logged something; NaN if that is unknown. What
-- was stored after its attempt ended counts as logged at that end.
CREATE FUNCTION seconds_run(p_logged timestamptz, p_zero float8, p_end float8) RETURNS real
LANGUAGE sql STABLE
RETURN CASE WHEN p_logged IS NULL OR p_zero IS NULL THEN 'NaN'
  ELSE least(date_part('epoch', p_logged), p_end) - p_zero END;

-- A curve as stretches of steps. Each bytea has a big-endian entry for each
-- stretch; harness/results/points.cpp reads them.
CREATE TYPE packed_curve AS (
  -- The steps in a stretch; 0 if each point is a stretch of its own.
  width bigint,
  first_step bigint,
  stride bigint,
  -- The first step of each; null if they are all `stride` apart.
  steps bytea,
  means bytea,
  -- See seconds_run.
  seconds bytea,
  -- The number of points, the lowest and its step, and the highest and its step.
  extremes bytea
);

-- Packs a curve from p_from to p_to, and the nearest point beyond each, in at
-- most about p_most stretches.
CREATE FUNCTION pack_curve(p_job bigint, p_split text, p_task text, p_metric text,
  p_from bigint, p_to bigint, p_most integer)
RETURNS packed_curve LANGUAGE plpgsql STABLE SET search_path FROM CURRENT
-- One plan serves every call, and the tables may be small when it is made.
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
SET enable_bitmapscan = off AS $$
DECLARE
  packed packed_curve;
  last_step bigint;
  points bigint;
  -- By attempt: its start less the time that earlier ones took, and its end.
  zeros float8[];
  ends float8[];
BEGIN
  SELECT array_agg(date_part('epoch', zero)), array_agg(date_part('epoch', ended))
  INTO zeros, ends
  FROM (
    SELECT a.finished_at AS ended, CASE WHEN kind <> 'import' THEN started_at - coalesce(
      sum(a.finished_at - started_at) FILTER (WHERE number > discarded_attempts)
      OVER (ORDER BY number ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), '0') END AS zero
    FROM attempt a JOIN job ON id = job_id WHERE job_id = p_job ORDER BY number) AS attempts;

  WITH curve AS NOT MATERIALIZED (
    SELECT step FROM logged_value
    WHERE (job_id, split, task, metric) = (p_job, p_split, p_task, p_metric)
      AND step < final_step())
  SELECT
    coalesce((SELECT step FROM curve WHERE step <= p_from ORDER BY step DESC LIMIT 1),
      (SELECT step FROM curve ORDER BY step LIMIT 1)),
    coalesce((SELECT step FROM curve WHERE step >= p_to ORDER BY step LIMIT 1),
      (SELECT step FROM curve ORDER BY step DESC LIMIT 1))
  INTO packed.first_step, last_step;

  SELECT count(*), string_agg(int8send(step), ''), string_agg(float8send(value), ''),
    string_agg(float4send(seconds_run(logged_at, zeros[attempt], ends[attempt])), '')
  INTO points, packed.steps, packed.means, packed.seconds
  FROM (
    SELECT step, value, attempt, logged_at FROM logged_value
    WHERE (job_id, split, task, metric) = (p_job, p_split, p_task, p_metric)
      AND step BETWEEN packed.first_step AND last_step
    ORDER BY step LIMIT p_most + 1) AS ordered;
  IF points <= p_most THEN
    packed.width := 0;
    packed.stride := greatest(1, div(last_step::numeric - packed.first_step, greatest(1, points - 1)));
    packed.steps := nullif(packed.steps, (
      SELECT string_agg(int8send(step), '') FROM (
        SELECT generate_series(packed.first_step, last_step, packed.stride) AS step
        LIMIT points + 1) AS regular));
    RETURN packed;
  END IF;

  packed.width := div(last_step::numeric - packed.first_step, p_most) + 1;
  SELECT string_agg(int8send(step), ''), string_agg(float8send(mean), ''),
    string_agg(float4send(seconds_run(logged_at, zeros[attempt], ends[attempt])), ''),
    string_agg(int8send(merged) || float8send(lowest) || int8send(lowest_step)
      || float8send(highest) || int8send(highest_step), '')
  INTO packed.steps, packed.means, packed.seconds, packed.extremes
  FROM (
    SELECT min(step) AS step, count(*) AS merged, min(attempt) AS attempt,
      min(logged_at) AS logged_at,
      coalesce(sum(value) FILTER (WHERE abs(value) < 1e290) / count(*), 'NaN') AS mean,
      min(value) AS lowest, max(value) AS highest,
      (array_agg(step))[array_position(array_agg(value), min(value))] AS lowest_step,
      (array_agg(step))[array_position(array_agg(value), max(value))] AS highest_step
    FROM logged_value
    WHERE (job_id, split, task, metric) = (p_job, p_split, p_task, p_metric)
      AND step BETWEEN packed.first_step AND last_step
    -- Values so large that a sum could overflow go with NaN and the infinities.
    GROUP BY logged_value.step / packed.width, abs(value) < 1e290 ORDER BY 1) AS stretch;
  RETURN packed;
END $$;

-- The whole curves of jobs that have ended, packed when they are first drawn.
-- It is only a cache: a crash empties it, and dumps leave its rows out.
CREATE UNLOGGED TABLE curve_summary (
  job_id bigint NOT NULL,
  split text NOT NULL,
  task text NOT NULL,
  metric text COLLATE "C" NOT NULL,
  -- It holds for as long as the job has these, since only a new attempt or a
  -- discard changes the curves of a job that is not running.
  attempt integer NOT NULL,
  discarded_attempts integer NOT NULL,
  LIKE packed_curve,
  PRIMARY KEY (job_id, split, task, metric)
);
-- Measurements hardly compress.
ALTER TABLE curve_summary ALTER means SET STORAGE EXTERNAL, ALTER seconds SET STORAGE EXTERNAL,
  ALTER steps SET STORAGE EXTERNAL, ALTER extremes SET STORAGE EXTERNAL;
