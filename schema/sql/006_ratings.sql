-- Scores that people give to the runs' outputs.
SET LOCAL search_path = ablate_private;

CREATE TABLE rater (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  study_id bigint NOT NULL REFERENCES study ON DELETE CASCADE,
  name text NOT NULL,
  -- The secret in the rater's link.
  key text NOT NULL UNIQUE,
  UNIQUE (study_id, name)
);

-- A rating is of a text, not of a run, so it outlives runs that are redone.
CREATE TABLE rating (
  rater_id bigint NOT NULL REFERENCES rater ON DELETE CASCADE,
  -- As in reply_to_rate.
  reply text NOT NULL,
  criterion text NOT NULL,
  score smallint NOT NULL CHECK (score BETWEEN 1 AND 5),
  task text NOT NULL,
  example text NOT NULL,
  output text NOT NULL,
  rated_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (rater_id, reply, criterion)
);

-- The test outputs of each cell's first seed. `history` is a digest of the
-- example, and `reply` of that and the output.
CREATE VIEW reply_to_rate AS
SELECT r.study_id, r.id AS run_id, task, e.example, e.input, e.output,
  md5(jsonb_build_array(task, e.example, e.input)::text) AS history,
  md5(jsonb_build_array(task, e.example, e.input, e.output)::text) AS reply
FROM study s
JOIN current_run r ON r.study_id = s.id AND r.seed = s.seeds[1]
JOIN chosen_examples c ON c.run_id = r.id AND c.split = 'test'
JOIN example e USING (job_id, task, split, step)
WHERE r.state = 'succeeded' AND e.output IS NOT NULL;

CREATE VIEW ablate.ratings AS
SELECT s.name AS study, p.run_id, a.name AS rater, g.task, g.example, g.output,
  g.criterion, g.score, g.rated_at
FROM study s JOIN rater a ON a.study_id = s.id
JOIN rating g ON g.rater_id = a.id
LEFT JOIN reply_to_rate p ON (p.study_id, p.reply) = (s.id, g.reply);

COMMENT ON VIEW ablate.ratings IS
  'One row per score that a person gave, for each run that has the output';
COMMENT ON COLUMN ablate.ratings.study IS 'The study''s name';
COMMENT ON COLUMN ablate.ratings.run_id IS
  'A run of the first seed with this output; null if none has it any more';
COMMENT ON COLUMN ablate.ratings.rater IS 'The name that the rater was given';
COMMENT ON COLUMN ablate.ratings.task IS 'The task; "main" if unnamed';
COMMENT ON COLUMN ablate.ratings.example IS 'The test example''s identifier';
COMMENT ON COLUMN ablate.ratings.output IS 'The text that was rated';
COMMENT ON COLUMN ablate.ratings.criterion IS 'What it was rated for';
COMMENT ON COLUMN ablate.ratings.score IS 'From 1, the worst, to 5';
COMMENT ON COLUMN ablate.ratings.rated_at IS 'When the score was saved';
