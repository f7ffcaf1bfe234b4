-- Every change of a job's state. Each is one statement under one lock, so they
-- happen one at a time and a worker that freezes holds nothing.
SET LOCAL search_path = ablate_private;

CREATE FUNCTION lock_queue() RETURNS void LANGUAGE sql
  RETURN pg_advisory_xact_lock(hashtext('ablate queue'));

CREATE VIEW wanted_job AS
SELECT r.study_id, rj.job_id
FROM run r JOIN run_job rj ON rj.run_id = r.id
WHERE r.current AND r.cancelled IS NULL;

CREATE VIEW ready_job AS
SELECT * FROM job j
WHERE state = 'queued' AND (needs = '{}' OR NOT EXISTS (
  SELECT FROM job needed
  WHERE needed.key = ANY (j.needs) AND needed.state <> 'succeeded'));

-- No lease expires until one lease period after the server came back.
CREATE FUNCTION lease_expired(w worker) RETURNS boolean LANGUAGE sql STABLE
RETURN now() > greatest(w.heartbeat_at, pg_postmaster_start_time()) + w.lease;

CREATE VIEW live_worker AS SELECT * FROM worker WHERE NOT lease_expired(worker);

-- Whether a worker takes this job at all.
CREATE FUNCTION in_scope(p_job bigint, w worker) RETURNS boolean
LANGUAGE sql STABLE
RETURN coalesce(w.only_job = p_job, w.only_study IS NULL OR EXISTS (
  SELECT FROM wanted_job WHERE job_id = p_job AND study_id = w.only_study));

-- What locates the folder of each attempt that a worker started.
CREATE VIEW attempt_place AS
SELECT a.job_id, a.number, j.key, a.worker_id, a.state, a.events_offset, a.sealed
FROM attempt a JOIN job j ON j.id = a.job_id WHERE a.worker_id IS NOT NULL;

-- The files that a job reads, and the accepted attempts of the jobs that it needs.
CREATE VIEW job_source AS
SELECT
  j.id AS job_id,
  ARRAY(SELECT jsonb_array_elements(files) FROM input_set
        WHERE digest = ANY (j.input_sets)) AS inputs,
  ARRAY(SELECT p FROM unnest(j.needs) WITH ORDINALITY AS needed (key, turn)
        JOIN job d USING (key)
        JOIN attempt_place p ON (p.job_id, p.number) = (d.id, d.attempt)
        ORDER BY turn) AS needs
FROM job j;

CREATE FUNCTION run_label(p_run bigint) RETURNS text LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT concat_ws(' ', (
      SELECT string_agg(
        format('%s=%s', axis ->> 'name', r.levels ->> (axis ->> 'name')), ' '
        ORDER BY turn)
      FROM jsonb_array_elements(s.axes) WITH ORDINALITY AS axes (axis, turn)
      WHERE r.levels ? (axis ->> 'name')), 'seed=' || r.seed)
  FROM run r JOIN study s ON s.id = r.study_id WHERE r.id = p_run;
END;

-- Names a job for people, by the first run that has it.
CREATE FUNCTION job_label(p_job bigint, p_study bigint) RETURNS text
LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT concat_ws(
    ' ', nullif(j.kind, 'command'), nullif(j.subject, ''), run_label(r.id))
  FROM job j JOIN run_job rj ON rj.job_id = j.id JOIN run r ON r.id = rj.run_id
  WHERE j.id = p_job
  ORDER BY r.study_id = p_study DESC, r.current DESC, r.id LIMIT 1;
END;

-- Takes jobs that no run wants out of the queue. Workers stop running ones.
CREATE FUNCTION park_unwanted_jobs() RETURNS void LANGUAGE sql
BEGIN ATOMIC
  UPDATE job SET state = 'cancelled' WHERE state = 'queued'
    AND NOT EXISTS (SELECT FROM wanted_job WHERE job_id = job.id);
END;

-- Queues what these runs still lack, and returns the number of jobs. Those that
-- went wrong before go last, so they cannot keep untried ones from starting.
CREATE FUNCTION requeue(p_runs bigint[]) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  queued bigint;
BEGIN
  PERFORM lock_queue();
  UPDATE run SET cancelled = NULL
  WHERE id IN (SELECT unnest(p_runs)) AND cancelled IS NOT NULL;
  UPDATE study SET queued_at = clock_timestamp() WHERE id IN (
    SELECT study_id FROM run WHERE id IN (SELECT unnest(p_runs)));
  UPDATE job SET state = 'queued', error = NULL, retries_used = 0,
    finished_at = NULL,
    place = CASE state WHEN 'cancelled' THEN place
                       ELSE nextval('queue_place') END
  WHERE state IN ('failed', 'out_of_memory', 'timed_out', 'cancelled')
    AND id IN (SELECT job_id FROM run_job
               WHERE run_id IN (SELECT unnest(p_runs)));
  GET DIAGNOSTICS queued = ROW_COUNT;
  PERFORM settle(rj.run_id, rj.job_id)
  FROM run_job rj JOIN job j ON j.id = rj.job_id
  WHERE rj.run_id IN (SELECT unnest(p_runs))
    AND j.state = 'succeeded' AND NOT rj.settled;
  RETURN queued;
END $$;

-- Cancels those of the runs that have not ended, and returns their number.
CREATE FUNCTION cancel_runs(p_runs bigint[], p_cause text) RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  cancelled_runs bigint;
BEGIN
  PERFORM lock_queue();
  UPDATE run SET cancelled = p_cause WHERE id IN (
    SELECT id FROM current_run
    WHERE id IN (SELECT unnest(p_runs)) AND state IN ('queued', 'running'));
  GET DIAGNOSTICS cancelled_runs = ROW_COUNT;
  PERFORM park_unwanted_jobs();
  -- A run that has already gone wrong keeps that state, but its other jobs stop.
  UPDATE job SET state = 'cancelled' WHERE state = 'queued'
    AND id IN (SELECT job_id FROM run_job WHERE run_id IN (SELECT unnest(p_runs)))
    AND NOT EXISTS (
      SELECT FROM run_job rj JOIN current_run r ON r.id = rj.run_id
      WHERE rj.job_id = job.id AND r.state IN ('queued', 'running'));
  RETURN cancelled_runs;
END $$;

CREATE FUNCTION usable_gpus(p_gpus jsonb, p_precision text) RETURNS text[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT gpu ->> 'id' FROM jsonb_array_elements(p_gpus) AS gpu
             WHERE NOT gpu -> 'lacks' ? p_precision);

CREATE FUNCTION gpus_offered(j ready_job, w worker) RETURNS integer
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN j.device = '' OR w.gpu_fault IS NULL
  THEN jsonb_array_length(w.gpus) ELSE 0 END;

-- A job that names no number of GPUs gets one where it can use any. A job that
-- Slurm has placed gets all that its worker sees.
CREATE FUNCTION gpus_needed(j ready_job, w worker) RETURNS integer
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN w.only_job IS NULL OR j.device = 'cpu'
  THEN coalesce(j.gpus, least(1, gpus_offered(j, w)))
  ELSE jsonb_array_length(w.gpus) END;

-- What a process takes of the host's memory while its tensors are on a GPU.
CREATE FUNCTION memory_beside_gpu() RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN 4::bigint << 30;

CREATE FUNCTION memory_needed(j ready_job, w worker) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN j.memory_estimated AND gpus_needed(j, w) > 0
  THEN least(j.memory, memory_beside_gpu()) ELSE j.memory END;

-- Why a worker could not take a job even if it were idle; null if it could.
CREATE FUNCTION misfit(j ready_job, w worker)
RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE
  WHEN gpus_needed(j, w) > jsonb_array_length(w.gpus) THEN
    format('it needs %s, and %s has %s',
      CASE j.gpus WHEN 1 THEN 'a GPU' ELSE j.gpus || ' GPUs' END,
      w.host, jsonb_array_length(w.gpus))
  WHEN gpus_needed(j, w) > gpus_offered(j, w) THEN
    format('it needs a GPU, but on %s %s', w.host, w.gpu_fault)
  WHEN gpus_needed(j, w) > 0
    AND gpus_needed(j, w) > cardinality(usable_gpus(w.gpus, j.precision))
    THEN format('it needs %s, which GPUs of %s lack', j.precision, w.host)
  WHEN w.only_job IS NOT NULL THEN NULL
  WHEN j.cpus > w.cpus THEN
    format('it needs %s CPUs, and %s has %s', j.cpus, w.host, w.cpus)
  WHEN memory_needed(j, w) > w.memory THEN
    format('it needs %s of memory, and %s has %s',
      pg_size_pretty(memory_needed(j, w)), w.host, pg_size_pretty(w.memory))
END;

-- With --slots, the user says how many jobs of unstated size fit.
CREATE FUNCTION default_cpus(w worker) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN CASE WHEN w.slots IS NULL THEN 1 ELSE 0 END;

CREATE FUNCTION fits(j ready_job, w worker,
  p_free_cpus bigint, p_free_memory bigint, p_free_gpus jsonb)
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(j.cpus, default_cpus(w)) <= p_free_cpus
  AND memory_needed(j, w) <= p_free_memory
  AND (gpus_needed(j, w) = 0 OR gpus_needed(j, w) <= least(
    gpus_offered(j, w), cardinality(usable_gpus(p_free_gpus, j.precision))));

-- Searches the whole queue, with a plan made for this worker.
CREATE FUNCTION first_fitting_job(
  w worker, p_free_cpus bigint, p_free_memory bigint, p_free_gpus jsonb)
RETURNS ready_job LANGUAGE plpgsql SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  IF w.only_study IS NULL THEN
    RETURN (SELECT j FROM ready_job j
      WHERE fits(j, w, p_free_cpus, p_free_memory, p_free_gpus)
      ORDER BY place LIMIT 1);
  END IF;
  -- As a join, so that a small study does not search a large one's queue.
  RETURN (SELECT j FROM ready_job j
    WHERE fits(j, w, p_free_cpus, p_free_memory, p_free_gpus)
      AND id IN (SELECT job_id FROM wanted_job WHERE study_id = w.only_study)
    ORDER BY place LIMIT 1);
END $$;

-- Starts an attempt of the first job that fits what is free in the worker's
-- pool. Returns no row if there is none, or if a large submission holds the
-- queue: the worker has heartbeats to send meanwhile.
CREATE FUNCTION claim(p_worker text, p_facts jsonb) RETURNS SETOF attempt
LANGUAGE plpgsql SET search_path FROM CURRENT SET lock_timeout = '250ms'
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  w worker;
  room record;
  free_gpus jsonb;
  chosen ready_job;
BEGIN
  PERFORM lock_queue();
  SELECT * INTO w FROM live_worker WHERE id = p_worker;
  IF NOT FOUND THEN RETURN; END IF;

  SELECT w.cpus - coalesce(sum(a.cpus), 0) AS cpus,
    w.memory - coalesce(sum(a.memory), 0)::bigint AS memory,
    coalesce(jsonb_path_query_array(jsonb_agg(a.gpus), '$[*][*]'), '[]') AS busy
  INTO room
  FROM attempt a JOIN worker other ON other.id = a.worker_id
  WHERE a.state = 'running' AND other.pool = w.pool;
  SELECT coalesce(jsonb_agg(gpu), '[]') INTO free_gpus
  FROM jsonb_array_elements(w.gpus) AS gpu WHERE NOT room.busy ? (gpu ->> 'id');

  IF w.only_job IS NOT NULL THEN
    free_gpus := w.gpus;
    SELECT * INTO chosen FROM ready_job j
    WHERE id = w.only_job AND misfit(j, w) IS NULL;
  ELSIF default_cpus(w) > room.cpus THEN
    RETURN;
  ELSE
    -- The planner cannot tell how many jobs fit, and would sort the whole queue.
    SELECT * INTO chosen
    FROM (SELECT * FROM ready_job ORDER BY place LIMIT 64) AS j
    WHERE fits(j, w, room.cpus, room.memory, free_gpus) AND in_scope(id, w)
    ORDER BY place LIMIT 1;
    IF NOT FOUND THEN
      chosen := first_fitting_job(w, room.cpus, room.memory, free_gpus);
    END IF;
  END IF;
  IF chosen.id IS NULL THEN RETURN; END IF;

  RETURN QUERY
  WITH started AS (
    UPDATE job SET state = 'running', attempt = attempt + 1, error = NULL
    WHERE id = chosen.id RETURNING id, attempt, launch)
  INSERT INTO attempt (job_id, number, worker_id, host, cpus, gpus, memory, facts)
  SELECT id, attempt, w.id, w.host, coalesce(chosen.cpus, default_cpus(w)),
    (usable_gpus(free_gpus, chosen.precision))[:gpus_needed(chosen, w)],
    memory_needed(chosen, w),
    p_facts || (launch -> 'facts')
  FROM started RETURNING *;
EXCEPTION WHEN lock_not_available THEN
  RETURN;
END $$;

-- Errors that differ only in their numbers have one cause.
CREATE FUNCTION cause_of(p_error text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(p_error, '[0-9a-f]*[0-9][0-9a-f.]*(e-[0-9]+)?', '#', 'g');

-- Stops a study whose first jobs of a kind have all failed in the same way.
CREATE FUNCTION stop_if_hopeless(p_study bigint, p_kind text) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  enough CONSTANT integer := 8;
BEGIN
  PERFORM FROM (
    SELECT j.state, j.error FROM job j
    WHERE j.kind = p_kind
      AND j.finished_at >= (SELECT queued_at FROM study WHERE id = p_study)
      AND j.id IN (SELECT job_id FROM wanted_job WHERE study_id = p_study)
  ) AS ended
  HAVING count(*) >= enough AND count(DISTINCT cause_of(error)) = 1
    AND bool_and(state NOT IN ('succeeded', 'diverged'));
  IF FOUND THEN
    PERFORM cancel_runs(
      ARRAY(SELECT id FROM run WHERE study_id = p_study AND current),
      format('the study stopped early: its first %s jobs all failed in the '
        'same way', enough));
  END IF;
END $$;

-- Ends an attempt, and returns its final state; null if it had already ended,
-- which shuts out a worker that lost its lease. A lost or interrupted attempt
-- queues its job again, at the cost of a retry unless p_free.
CREATE FUNCTION finish(
  p_job bigint, p_attempt integer, p_state text, p_error text, p_free boolean,
  p_warning text, p_log_tail text, p_peak_memory bigint, p_scores jsonb)
RETURNS text LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  j job;
  flawed record;
BEGIN
  PERFORM lock_queue();
  PERFORM FROM attempt
  WHERE job_id = p_job AND number = p_attempt AND state = 'running' FOR UPDATE;
  IF NOT FOUND THEN RETURN NULL; END IF;
  SELECT * INTO j FROM job WHERE id = p_job;

  IF p_state = 'succeeded' THEN
    PERFORM store_scores(p_job, p_attempt, p_scores);
    PERFORM settle(run_id, job_id) FROM run_job WHERE job_id = p_job;
    -- The flaw is the job's own if no run can use the result.
    SELECT min(flaw) AS state, (array_agg(flaw_cause ORDER BY flaw))[1] AS cause
    INTO flawed FROM run_job WHERE job_id = p_job
    HAVING bool_and(flaw IS NOT NULL);
    IF FOUND THEN
      p_state := flawed.state;
      p_error := flawed.cause;
      UPDATE run_job SET settled = false, flaw = NULL, flaw_cause = NULL
      WHERE job_id = p_job;
    END IF;
  END IF;

  UPDATE attempt SET state = p_state, error = p_error, warning = p_warning,
    log_tail = p_log_tail, peak_memory = p_peak_memory,
    finished_at = clock_timestamp()
  WHERE job_id = p_job AND number = p_attempt;

  j.state := p_state;
  j.error := p_error;
  j.finished_at := clock_timestamp();
  IF p_state IN ('lost', 'interrupted', 'cancelled') THEN
    j.retries_used := j.retries_used + (NOT p_free)::integer;
    IF j.retries_used > j.retries THEN
      j.state := 'failed';
      j.error := format('gave up after %s attempts; the last was %s: %s',
        j.retries_used, p_state, p_error);
    ELSE
      j.state := CASE WHEN EXISTS (SELECT FROM wanted_job WHERE job_id = p_job)
        THEN 'queued' ELSE 'cancelled' END;
      j.error := NULL;
      j.finished_at := NULL;
    END IF;
  END IF;
  UPDATE job SET state = j.state, error = j.error, finished_at = j.finished_at,
    retries_used = j.retries_used
  WHERE id = p_job;

  IF j.state IN ('failed', 'out_of_memory', 'timed_out') THEN
    PERFORM stop_if_hopeless(study_id, j.kind) FROM (
      SELECT DISTINCT study_id FROM wanted_job WHERE job_id = p_job) AS studies;
  END IF;
  RETURN p_state;
END $$;

-- Records that a job's Slurm job has ended. An attempt that it left running, or
-- the one that it never started, ends in p_state.
CREATE FUNCTION release_from_slurm(
  p_job bigint, p_slurm_id text, p_state text, p_cause text, p_log_tail text)
RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  j job;
BEGIN
  PERFORM lock_queue();
  UPDATE job SET slurm_id = NULL WHERE id = p_job AND slurm_id = p_slurm_id
  RETURNING * INTO j;
  IF NOT FOUND THEN RETURN; END IF;
  IF j.state = 'queued' AND j.attempt = j.slurm_after THEN
    UPDATE job SET state = 'running', attempt = attempt + 1 WHERE id = p_job
    RETURNING * INTO j;
    INSERT INTO attempt (job_id, number) VALUES (p_job, j.attempt);
    p_cause := 'it never started: ' || p_cause;
  ELSIF EXISTS (
    SELECT FROM attempt a JOIN worker w ON w.id = a.worker_id
    WHERE a.job_id = p_job AND a.number = j.attempt AND w.only_job IS NULL) THEN
    -- An ordinary worker took it while it waited in Slurm.
    RETURN;
  END IF;
  DELETE FROM worker WHERE only_job = p_job;
  PERFORM finish(
    p_job, j.attempt, p_state, p_cause, false, NULL, p_log_tail, NULL, '[]');
END $$;
