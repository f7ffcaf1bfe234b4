-- Runs that were made elsewhere. Each has one job, of kind 'import', with one attempt.
SET LOCAL search_path = ablate_private;

-- Null unless the study's runs were imported. Otherwise {options, confounded,
-- uncompared, unseeded}: see harness/imports/layout.h. Such a study's `seeds` are
-- filled only if every cell has the same ones.
ALTER TABLE design ADD COLUMN imported jsonb;

-- Nobody here knows how to run it.
ALTER TABLE job ADD CONSTRAINT imports_are_never_queued
  CHECK (kind <> 'import' OR state IN ('succeeded', 'failed'));

ALTER FUNCTION begin_version RENAME TO begin_version_without_import;
CREATE FUNCTION begin_version(p_study bigint, p_changes text[]) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM begin_version_without_import(p_study, p_changes);
  UPDATE design copy SET imported = d.imported FROM design d
  WHERE d.study_id = p_study AND d.imported IS NOT NULL
    AND copy.study_id = (SELECT max(id) FROM study WHERE version_of = p_study);
END $$;

COMMENT ON COLUMN ablate.studies.design IS
  'How its runs are chosen: "seeds", "imported", or such as "repeats: 3" or "budget: 48"';
COMMENT ON COLUMN ablate.studies.runner IS 'A built-in runner''s name, "command" or "import"';
COMMENT ON COLUMN ablate.studies.file IS 'The study file''s path, or where runs were imported from';
