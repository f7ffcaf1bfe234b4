# The keys of a study file, as JSON Schema. A `title` is a key's values in words.
name:
  type: [string, number]
  title: text
  description: names the study, its SQL view and its report; the file's name unless given
runner:
  type: string
  description: a built-in runner
command:
  type: array
  minItems: 1
  items:
    type: [string, number, boolean, object]
    propertyNames: {enum: [if, if_set, then, else]}
  title: a list of arguments
  description: your own program, in place of `runner`
evaluate:
  type: [array, object, "null"]
  title: a list of arguments, or a map
  description: >-
    with `command`, a second one that scores what it trained; changing it trains nothing
  additionalProperties: false
  properties:
    command:
      type: array
      minItems: 1
      title: a list of arguments
      description: the command, where `evaluate` is a map
    own_settings:
      type: [array, string, "null"]
      title: a list of settings
      description: those that only the evaluation is told, so that their values share a training
    inputs:
      type: [array, string, "null"]
      title: a list of paths
      description: with `inputs`, the further files and folders that decide the evaluation
on_end:
  type: [array, "null"]
  minItems: 1
  items: {type: [string, number, boolean]}
  title: a list of arguments
  description: a command that is run once when the study ends or stops early
inputs:
  type: [array, string, "null"]
  title: a list of paths
  description: >-
    with `command`, the files and folders that decide the result; unless given, they are what each
    job is seen to read
outputs:
  type: [array, string, "null"]
  title: a list of paths
  description: >-
    with `command`, files and folders in the project that each run starts without, whatever a run by
    hand has left there
shared:
  type: [array, string, "null"]
  title: a list of paths
  description: >-
    with `command`, files and folders that all runs use in place, such as a download cache; they are
    neither copied nor inputs
isolate:
  type: boolean
  default: true
  title: "`true`, `false`"
  description: >-
    with `command`, `false` runs it in the study's folder itself and unobserved, as launchers such
    as docker, srun and set-uid programs need; requires `inputs`
collect:
  enum: [mlflow, tensorboard, trainer]
  title: "`mlflow`, `tensorboard`, `trainer`"
  description: with `command`, where its curves and scores come from if it writes no events
splits:
  type: [object, "null"]
  additionalProperties: {type: string, pattern: "^(none|(last )?(validation|test)( .+)?)$"}
  title: "a map, such as `{holdout_*: test}`"
  description: with `collect`, the split of each logged name that does not show it as `val_f1` does
metric:
  type: string
  title: text
  description: "required: the primary metric"
goal:
  enum: [max, min]
  title: "`max`, `min`"
  description: >-
    which way is better; required unless the metric's name shows it, as `f1` and `eval/loss` do
margin:
  type: number
  minimum: 0
  title: a number from 0
  description: a smaller difference in the metric does not matter
budget:
  type: [integer, string]
  minimum: 1
  title: a number of runs, or a duration such as `6h`
  description: >-
    the most to spend, in runs or in job time, on a balanced choice of cells that each get a seed of
    their own; in place of `seeds`
repeats:
  type: integer
  minimum: 1
  title: a whole number
  description: each cell runs this often, every run with a seed of its own; in place of `seeds`
seeds:
  type: array
  minItems: 1
  items: {type: integer, minimum: 0}
  default: [1]
  title: a list of whole numbers
  description: each cell runs once with each
settings:
  type: [object, "null"]
  title: a map of settings
  description: what every cell gets
axes:
  type: [object, "null"]
  additionalProperties: {type: [array, object]}
  title: a map of axes
  description: >-
    what varies. A list sets the setting of that name; a map names levels, each with any settings
when:
  type: [object, "null"]
  additionalProperties: {type: object}
  title: a map of axes
  description: for an axis, the levels of other axes where it exists
exclude:
  type: [array, "null"]
  items: {type: object}
  title: a list of maps
  description: combinations to leave out. Reports show them with their `reason`
tune:
  type: [array, string, "null"]
  title: a list of axes
  description: chosen for each cell on validation, and then not compared
prune:
  type: boolean
  default: false
  title: "`true`, `false`"
  description: stops hopeless candidates of the `tune` axes early, by their validation scores
by:
  type: [array, string, "null"]
  title: a list of axes
  description: reported level by level and never compared, as corpora should be
resources:
  type: [object, "null"]
  title: a map
  description: what each job takes
  additionalProperties: false
  properties:
    cpus:
      type: integer
      minimum: 1
      default: 1
      title: a whole number
      description: cores that the job takes, and its number of threads
    gpus:
      type: integer
      minimum: 0
      title: a whole number
      description: GPUs that the job has to itself; 1 where the worker has any, unless given
    gpu_memory:
      type: string
      title: a size, such as `20GiB`
      description: >-
        what the job needs of each GPU, in place of the built-in runner's estimate.
        Jobs of known size share a card, unless `resources.gpus` is given
    memory:
      type: string
      title: a size, such as `2GiB`
      description: >-
        set aside for the job, and a limit on its processes together, not counting mapped files.
        Unless it is given, the built-in runner's estimate is set aside, and there is no limit
timeout:
  type: [string, number]
  title: a duration, such as `90s`, `30m`, `2h` or `1d`
  description: the longest that one attempt may run
retries:
  type: integer
  minimum: 0
  default: 5
  title: a whole number
  description: how often a lost job is started again
slurm:
  type: [object, "null"]
  title: a map
  description: options for `--on slurm`
  additionalProperties: false
  properties:
    partition:
      type: [string, number]
      title: text
      description: as for sbatch
    account:
      type: [string, number]
      title: text
      description: as for sbatch
    time:
      type: [string, number]
      title: a duration, or a form of Slurm's such as `1-12:00:00`
      description: the time limit of each Slurm job
    gpus:
      type: [string, number]
      title: text, such as `a100:1`
      description: in place of `resources.gpus`, with a type
    options:
      type: array
      items: {type: string, pattern: ^--}
      title: a list, such as `[--qos=long]`
      description: anything else for sbatch
criteria:
  type: object
  additionalProperties: {type: string}
  title: a map of names to questions
  description: what raters are asked; four questions on medical replies unless given
labels:
  type: [object, "null"]
  title: a map
  description: how reports, tables and figures write the study's names; it changes no result
  additionalProperties: false
  properties:
    axes:
      type: [object, "null"]
      title: "a map, such as `{lr: Learning rate}`"
      description: a label for each axis. Any label may be a map of `text` and raw `latex`
    levels:
      type: [object, "null"]
      title: "a map, such as `{adapter: {lora: LoRA}}`"
      description: for an axis, a label for each level
    tasks:
      type: [object, "null"]
      title: "a map, such as `{ddi: DDI}`"
      description: a label for each task or test set
    metrics:
      type: [object, "null"]
      title: "a map, such as `{exact_match: EM}`"
      description: a label for each metric or criterion. Its map may also have a `goal`
