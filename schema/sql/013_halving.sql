-- Who goes on in a contest follows from the scores at the rungs alone. It is
-- worked out anew after every change, so the order of events does not matter.
SET LOCAL search_path = ablate_private;

-- What has become of a contestant's run, pruning apart: `ended` if its training
-- has succeeded, and otherwise pending, cancelled, failed, diverged or
-- discarded.
CREATE FUNCTION fate_of(p_run bigint, p_job bigint) RETURNS text
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (
    SELECT CASE WHEN r.discarded IS NOT NULL THEN 'discarded'
      WHEN bool_or(state = 'diverged') THEN 'diverged'
      WHEN bool_or(state IN ('failed', 'out_of_memory', 'timed_out')) THEN 'failed'
      WHEN bool_or(state = 'succeeded' AND job_id = p_job) THEN 'ended'
      WHEN r.cancelled IS NOT NULL THEN 'cancelled' ELSE 'pending' END
    FROM run r JOIN run_job_state ON run_id = r.id WHERE r.id = p_run GROUP BY r.id);
END $$;

-- Judges the candidates that are not yet out. `goes_on` is null while it depends
-- on rivals that are still to come, or that are undecided at an earlier rung.
-- A candidate that cannot be judged goes on, and takes nobody's place.
-- One that `runs_on` has a place so far, and all that might take it are on their
-- way: a pause would be short, and may cost it its whole training.
CREATE FUNCTION judge_rung(p_contest text, r rung, p_out text[], p_undecided text[])
RETURNS TABLE (candidate text, goes_on boolean, diverged bigint, leads boolean,
  runs_on boolean)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
#variable_conflict use_column
BEGIN
  RETURN QUERY
  WITH entry AS MATERIALIZED (
    SELECT candidate, job_id, scale, merits[r.number] AS merit, fate_of(run_id, job_id) AS fate
    FROM contestant WHERE contest = p_contest
  ), standing AS (
    SELECT candidate, count(DISTINCT job_id) FILTER (WHERE fate = 'diverged') AS diverged,
      avg(merit) FILTER (WHERE fate NOT IN ('diverged', 'discarded')) AS merit,
      candidate = ANY (p_undecided) OR bool_or(merit IS NULL AND fate = 'pending') AS awaited,
      bool_and(fate IN ('failed', 'diverged', 'discarded'))
        OR bool_or(merit IS NULL AND fate IN ('ended', 'failed', 'cancelled'))
        OR (SELECT count(DISTINCT scale) > 1 FROM entry) AS exempt
    FROM entry WHERE candidate <> ALL (p_out) GROUP BY candidate
  ), ranked AS (
    SELECT *, rank() OVER (PARTITION BY awaited, exempt ORDER BY diverged, merit DESC) AS place,
      count(*) FILTER (WHERE NOT exempt) OVER () AS rivals,
      count(*) FILTER (WHERE awaited AND NOT exempt) OVER () AS to_come,
      (SELECT ceil(count(DISTINCT candidate)::numeric / r.one_in) FROM entry) AS share
    FROM standing
  ), placed AS (
    -- Three candidates or fewer are all given until the last rung.
    SELECT *, CASE WHEN share = 1 AND r.number = 1 THEN rivals ELSE share END AS places
    FROM ranked)
  SELECT candidate,
    CASE WHEN exempt OR rivals <= places THEN true
      WHEN awaited THEN NULL
      WHEN place > places THEN false
      WHEN place + to_come <= places THEN true END,
    diverged, place = 1 AND NOT awaited AND NOT exempt,
    place <= places AND NOT awaited AND NOT EXISTS (
      SELECT FROM entry e JOIN job j ON j.id = e.job_id
      WHERE e.candidate <> ALL (p_out) AND e.merit IS NULL AND e.fate = 'pending'
        AND j.state <> 'running')
  FROM placed;
END $$;

-- The training that must end before the others start, if nothing else says how
-- long one is. The middle candidate is the likeliest to be wanted whole.
CREATE FUNCTION pilot_of(p_contest text) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  IF EXISTS (
    SELECT FROM contestant JOIN job ON id = job_id WHERE contest = p_contest
      AND (kind = 'train' OR state = 'succeeded' OR total_steps(id) IS NOT NULL)) THEN
    RETURN NULL;
  END IF;
  RETURN (
    SELECT job_id FROM (
      SELECT run_id, job_id, seed, j.state, j.attempt,
        abs(2 * row_number() OVER (PARTITION BY seed ORDER BY run_id)
          - count(*) OVER (PARTITION BY seed) - 1) AS from_middle
      FROM contestant JOIN job j ON j.id = job_id JOIN run r ON r.id = run_id
      WHERE contest = p_contest) AS entry
    WHERE fate_of(run_id, job_id) = 'pending'
    ORDER BY state = 'running' DESC, attempt > 0 DESC, from_middle, seed, run_id LIMIT 1);
END $$;

CREATE FUNCTION should_hold(p_job bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = auto AS $$
BEGIN
  RETURN (SELECT coalesce(bool_and(c.held IS TRUE), false)
    FROM wanted_job w LEFT JOIN contestant c USING (run_id, job_id) WHERE w.job_id = p_job);
END $$;

-- Stops a run for a reason or, without one, lets it go on.
CREATE FUNCTION set_pruned(p_run bigint, p_why text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE run SET pruned = p_why WHERE id = p_run AND pruned IS DISTINCT FROM p_why;
  IF NOT FOUND THEN RETURN; END IF;
  UPDATE job SET state = CASE WHEN EXISTS (SELECT FROM wanted_job WHERE job_id = job.id)
    THEN 'queued' ELSE 'cancelled' END
  WHERE state IN ('queued', 'cancelled')
    AND id IN (SELECT job_id FROM run_job WHERE run_id = p_run);
  PERFORM settle(run_id, job_id) FROM run_job JOIN job ON id = job_id
  WHERE run_id = p_run AND state = 'succeeded' AND NOT settled;
END $$;

-- Works out who is out, who waits and who runs. The caller holds the queue's lock.
CREATE FUNCTION review_contest(p_contest text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET plan_cache_mode = auto AS $$
DECLARE
  pilot_job bigint := pilot_of(p_contest);
  r rung;
  verdict record;
  reasons jsonb := '{}';    -- By candidate: why it is out.
  waits_at jsonb := '{}';   -- By candidate: the first rung at which it is undecided.
  running_on text[] := '{}';  -- Undecided, but not stopped at that rung.
  leaders text[] := '{}';
BEGIN
  IF pilot_job IS NULL THEN
    PERFORM store_merits(measure(c)) FROM contestant c JOIN job j ON j.id = c.job_id
    WHERE contest = p_contest AND j.attempt > 0 AND j.state <> 'running'
      AND (merits = '{}' OR c.attempt <= j.discarded_attempts
        OR j.state = 'succeeded' AND cardinality(merits) < (SELECT count(*) FROM rung));
  END IF;
  -- Nobody is out or waits at a rung that nobody has reached.
  FOR r IN SELECT * FROM rung WHERE number <= (
    SELECT max(cardinality(merits)) FROM contestant WHERE contest = p_contest) ORDER BY number
  LOOP
    FOR verdict IN SELECT * FROM judge_rung(p_contest, r,
      ARRAY(SELECT jsonb_object_keys(reasons)), ARRAY(SELECT jsonb_object_keys(waits_at)))
    LOOP
      IF verdict.goes_on IS NULL THEN
        IF verdict.runs_on THEN running_on := running_on || verdict.candidate; END IF;
        waits_at := jsonb_build_object(verdict.candidate, r.number) || waits_at;
      ELSIF NOT verdict.goes_on THEN
        reasons := reasons || jsonb_build_object(verdict.candidate, CASE verdict.diverged
          WHEN 0 THEN format('other candidates led on validation after %s of the training', r.words)
          ELSE 'its candidate diverged on another seed' END);
      END IF;
      IF verdict.leads THEN leaders := leaders || verdict.candidate; END IF;
    END LOOP;
  END LOOP;

  -- While a cell is being decided again, a pruned run that could only wait stays so.
  PERFORM set_pruned(id, why) FROM (
    SELECT id, pruned, coalesce(reasons ->> candidate,
      CASE WHEN min(cardinality(merits)) >= (waits_at -> candidate)::integer THEN pruned END) AS why
    FROM contestant JOIN run ON id = run_id WHERE contest = p_contest GROUP BY id, candidate) AS due
  WHERE pruned IS DISTINCT FROM why;
  UPDATE contestant c SET (held, pilot) = (due.held, due.pilot) FROM (
    SELECT run_id, job_id, (job_id = pilot_job) IS TRUE AS pilot,
      (job_id <> pilot_job OR cardinality(merits) >= (waits_at -> candidate)::integer
        + (j.state = 'running' AND candidate = ANY (running_on))::integer) IS TRUE AS held
    FROM contestant JOIN job j ON j.id = job_id WHERE contest = p_contest) AS due
  WHERE c.contest = p_contest AND (c.run_id, c.job_id) = (due.run_id, due.job_id)
    AND (c.held, c.pilot) <> (due.held, due.pilot);
  -- The leader goes on last: whoever completes a rung and wins it need not stop.
  UPDATE job j SET held = NOT j.held, place = CASE WHEN j.held AND candidate = ANY (leaders)
    THEN (SELECT max(place) + 1 FROM contestant JOIN job ON id = job_id WHERE contest = p_contest)
    ELSE place END
  FROM contestant c WHERE contest = p_contest AND j.id = c.job_id AND j.held <> should_hold(j.id);
END $$;

-- Makes a study's contests those of its runs as they are now, and reviews the
-- ones that this changed or that have one of p_runs.
CREATE FUNCTION review_pruning(p_study bigint, p_runs bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  changed text[];
BEGIN
  PERFORM lock_queue();
  WITH candidate AS (
    SELECT md5(jsonb_build_array(s.id, s.metric, s.goal, r.levels - s.tuned_axes)::text) AS contest,
      md5(array_agg(j.id ORDER BY j.id)::text) AS candidate,
      array_agg(r.id) AS runs, array_agg(j.id) AS jobs
    FROM study s JOIN run r ON r.study_id = s.id AND r.current
    JOIN run_job ON run_id = r.id JOIN job j ON j.id = job_id
    WHERE s.id = p_study AND s.prune AND j.kind IN ('train', 'command')
    GROUP BY s.id, r.levels
  ), due AS (
    SELECT unnest(runs) AS run_id, unnest(jobs) AS job_id, contest, candidate FROM (
      SELECT *, min(candidate) OVER rivals <> max(candidate) OVER rivals AS has_rivals
      FROM candidate WINDOW rivals AS (PARTITION BY contest)) AS counted
    WHERE has_rivals
  ), dropped AS (
    DELETE FROM contestant c USING run r WHERE r.id = c.run_id AND r.study_id = p_study
      AND NOT EXISTS (SELECT FROM due WHERE (run_id, job_id) = (c.run_id, c.job_id))
    RETURNING contest
  ), entered AS (
    INSERT INTO contestant AS c (run_id, job_id, contest, candidate) TABLE due
    ON CONFLICT (run_id, job_id) DO UPDATE SET
      contest = excluded.contest, candidate = excluded.candidate,
      merits = CASE c.contest WHEN excluded.contest THEN c.merits ELSE '{}' END,
      scale = CASE c.contest WHEN excluded.contest THEN c.scale END
    WHERE (c.contest, c.candidate) <> (excluded.contest, excluded.candidate)
    RETURNING contest)
  SELECT ARRAY(TABLE dropped UNION TABLE entered UNION
    SELECT contest FROM contestant WHERE run_id IN (SELECT unnest(p_runs))) INTO changed;

  PERFORM set_pruned(id, NULL) FROM run WHERE study_id = p_study AND pruned IS NOT NULL
    AND NOT EXISTS (SELECT FROM contestant WHERE run_id = run.id);
  IF cardinality(changed) > 10 THEN ANALYZE contestant; END IF;
  PERFORM review_contest(contest) FROM unnest(changed) AS contest;
  -- This study may want what another was holding back.
  UPDATE job SET held = false WHERE held AND id IN (
    SELECT job_id FROM wanted_job w LEFT JOIN contestant c USING (run_id, job_id)
    WHERE study_id = p_study AND c.held IS NOT TRUE);
END $$;

CREATE FUNCTION review_pruning(p_runs bigint[]) RETURNS void LANGUAGE sql
SET search_path FROM CURRENT AS $$
  SELECT review_pruning(id, p_runs) FROM study
  WHERE id IN (SELECT study_id FROM run WHERE id IN (SELECT unnest(p_runs)))
$$;

-- What a worker calls when a contestant has reported something. Answers `stop`,
-- `watch`, or `finish` if nothing that it reports from now on matters here.
CREATE FUNCTION watch_training(p_job bigint, p_attempt integer, p_counted jsonb)
RETURNS text LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  IF EXISTS (
    SELECT FROM contestant c WHERE job_id = p_job AND (
      merits <> (measure(c, p_counted)).merits OR pilot AND total_steps(p_job) IS NOT NULL)) THEN
    PERFORM lock_queue();
    PERFORM FROM attempt WHERE (job_id, number, state) = (p_job, p_attempt, 'running');
    IF NOT FOUND THEN RETURN 'finish'; END IF;
    PERFORM store_merits(measure(c, p_counted)) FROM contestant c WHERE job_id = p_job;
    PERFORM review_contest(contest) FROM (
      SELECT DISTINCT contest FROM contestant WHERE job_id = p_job) AS contests;
  END IF;
  RETURN CASE
    WHEN (SELECT held FROM job WHERE id = p_job)
      OR NOT EXISTS (SELECT FROM wanted_job WHERE job_id = p_job) THEN 'stop'
    WHEN EXISTS (
      SELECT FROM contestant WHERE job_id = p_job AND cardinality(merits) < (SELECT count(*) FROM rung)
        AND NOT (pilot AND p_counted <> '[]')) THEN 'watch'
    ELSE 'finish' END;
END $$;

-- Why some of a study's candidates were not pruned, with the number of cells.
CREATE FUNCTION pruning_obstacles(p_study bigint) RETURNS TABLE (obstacle text, cells bigint)
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT obstacle, count(*) FROM (
    SELECT CASE WHEN count(DISTINCT scale) > 1 THEN 'incomparable'
      WHEN bool_or(merits = '{}' AND state = 'succeeded') THEN 'unvalidated' END AS obstacle
    FROM contestant JOIN run r ON r.id = run_id JOIN job j ON j.id = job_id
    WHERE r.study_id = p_study GROUP BY contest) AS contests
  WHERE obstacle IS NOT NULL GROUP BY obstacle
  UNION ALL
  SELECT 'shared', 0 FROM study WHERE id = p_study AND prune AND version_of IS NULL
    AND NOT EXISTS (SELECT FROM contestant JOIN run r ON r.id = run_id WHERE r.study_id = p_study)
$$;

-- The queue's own functions, with what pruning adds to each.

CREATE OR REPLACE FUNCTION requeue(p_runs bigint[]) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  queued bigint;
BEGIN
  PERFORM lock_queue();
  UPDATE run SET cancelled = NULL WHERE id IN (SELECT unnest(p_runs))
    AND pruned IS NOT NULL AND cancelled IS NOT NULL AND discarded IS NULL;
  queued := requeue_all(ARRAY(
    SELECT id FROM run r WHERE id IN (SELECT unnest(p_runs)) AND discarded IS NULL
      AND (pruned IS NULL OR (SELECT state FROM current_run WHERE id = r.id) <> 'pruned')));
  PERFORM review_pruning(p_runs);
  IF EXISTS (SELECT FROM run WHERE id IN (SELECT unnest(p_runs)) AND pruned IS NOT NULL) THEN
    PERFORM park_unwanted_jobs();
  END IF;
  RETURN queued;
END $$;

ALTER FUNCTION finish RENAME TO end_attempt;

-- As end_attempt. A contestant's attempt that was stopped is `paused` if it waits
-- for its rivals, and `pruned` if it has lost to them.
CREATE FUNCTION finish(
  p_job bigint, p_attempt integer, p_state text, p_error text, p_free boolean,
  p_warning text, p_log_tail text, p_peak_memory bigint, p_scores jsonb)
RETURNS text LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  ended text := end_attempt(p_job, p_attempt, p_state,
    p_error, p_free, p_warning, p_log_tail, p_peak_memory, p_scores);
  why text;
BEGIN
  IF ended IS NULL THEN RETURN NULL; END IF;
  -- It may have reached another rung while it was being stopped.
  PERFORM store_merits(measure(c)) FROM contestant c WHERE job_id = p_job;
  PERFORM review_contest(contest) FROM (
    SELECT DISTINCT contest FROM run_job rj JOIN contestant USING (run_id)
    WHERE rj.job_id = p_job) AS contests;
  IF ended <> 'cancelled' THEN RETURN ended; END IF;
  IF EXISTS (SELECT FROM contestant JOIN wanted_job USING (run_id, job_id) WHERE job_id = p_job) THEN
    SELECT 'paused', 'it waits to be compared with the other candidates' INTO ended, why;
  ELSE
    SELECT min(pruned) INTO why FROM contestant JOIN run ON id = run_id WHERE job_id = p_job;
    IF why IS NULL THEN RETURN ended; END IF;
    ended := 'pruned';
  END IF;
  UPDATE attempt SET state = ended, error = why WHERE job_id = p_job AND number = p_attempt;
  RETURN ended;
END $$;

ALTER FUNCTION begin_version RENAME TO begin_unpruned_version;
CREATE FUNCTION begin_version(p_study bigint, p_changes text[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  earlier bigint;
BEGIN
  PERFORM begin_unpruned_version(p_study, p_changes);
  UPDATE study copy SET prune = true FROM study s
  WHERE s.id = p_study AND s.prune AND (copy.version_of, copy.version) = (s.id, s.version - 1)
  RETURNING copy.id INTO earlier;
  UPDATE run copy SET pruned = r.pruned FROM run r
  WHERE copy.study_id = earlier AND r.study_id = p_study AND r.key = copy.key
    AND r.pruned IS NOT NULL;
END $$;
