$schema: https://json-schema.org/draft/2020-12/schema
description: The default config with any overlay merged into it.
type: object
additionalProperties: false
properties:
  seed: {type: integer}
  folds: {type: integer, minimum: 2}
  repeats: {$ref: "#/$defs/count"}
  alpha: {$ref: "#/$defs/alpha"}
  losses:
    type: array
    uniqueItems: true
    items: {$ref: "#/$defs/text"}
  costs: {type: [string, "null"]}
  # These two have no entry in the default config, whose fingerprint is in stored results.
  resamples: {type: integer, minimum: 20}
  learning_curve: {type: boolean}
  splitter: {$ref: "#/$defs/splitter"}
  datasets: {$ref: "#/$defs/selection"}
  methods: {$ref: "#/$defs/selection"}
  results: {$ref: "#/$defs/text"}
  mirrors: {$ref: "#/$defs/names"}
  folds_per_job: {type: [integer, "null"], minimum: 1}
  download:
    type: object
    additionalProperties: false
    properties:
      timeout: {$ref: "#/$defs/positive"}
      attempts: {$ref: "#/$defs/count"}
  limits:
    type: object
    additionalProperties: false
    properties:
      file_mb: {$ref: "#/$defs/positive"}
      dense_cells: {$ref: "#/$defs/positive"}
      label_sets: {$ref: "#/$defs/count"}
      rows: {$ref: "#/$defs/count"}
      text_cells: {$ref: "#/$defs/count"}
  synthetic:
    type: object
    additionalProperties: false
    properties:
      pairs: {type: integer, minimum: 2}
      instances: {type: integer, minimum: 10}
  theory:
    type: object
    additionalProperties: false
    properties:
      distributions: {$ref: "#/$defs/count"}
      max_labels: {type: integer, minimum: 4, maximum: 10}
      sizes: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 10}}
      samples: {type: integer, minimum: 2}
  audit:
    type: object
    additionalProperties: false
    properties:
      repeats: {type: integer, minimum: 2}
  scoreboard:
    type: object
    additionalProperties: false
    properties:
      splits: {$ref: "#/$defs/names"}
      cross_validated: {$ref: "#/$defs/names"}
  dataset_definitions:
    type: object
    propertyNames: {type: string}
    additionalProperties: {$ref: "#/$defs/dataset"}
  method_definitions:
    type: object
    propertyNames: {type: string}
    additionalProperties: {$ref: "#/$defs/method"}

# splitter, format, synthetic, benchmark and standard_split are added from the library's tables,
# and a data set's reading options from data/options.py.
$defs:
  count: {type: integer, minimum: 1}
  positive: {type: number, exclusiveMinimum: 0}
  text: {type: string, minLength: 1}
  names: {type: array, items: {type: string}}
  alpha:
    if: {const: search}
    else: {type: number, minimum: 0, maximum: 1}
  selection:
    if: {const: default}
    else: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  url: {type: string, pattern: "^https?://"}
  sha256: {type: string, pattern: "^[0-9a-fA-F]{64}$"}
  file:
    type: object
    additionalProperties: false
    dependentRequired: {url: [sha256], sha256: [url]}
    properties:
      path: {$ref: "#/$defs/text"}
      url: {$ref: "#/$defs/url"}
      sha256: {$ref: "#/$defs/sha256"}
  dataset:
    type: object
    additionalProperties: false
    dependentRequired: {url: [sha256], sha256: [url]}
    properties:
      synthetic: {$ref: "#/$defs/synthetic"}
      benchmark: {$ref: "#/$defs/benchmark"}
      standard_split: {$ref: "#/$defs/standard_split"}
      path: {$ref: "#/$defs/text"}
      url: {$ref: "#/$defs/url"}
      sha256: {$ref: "#/$defs/sha256"}
      test: {$ref: "#/$defs/file"}
      splitter: {$ref: "#/$defs/splitter"}
      training_rows: {type: integer, minimum: 1}
      split_groups: {type: boolean}
      optional: {type: boolean}
  method:
    type: object
    additionalProperties: false
    required: [type]
    dependentRequired: {grid: [tune_for], tune_for: [grid]}
    properties:
      title: {$ref: "#/$defs/text"}
      type: {$ref: "#/$defs/text"}
      learner: {$ref: "#/$defs/text"}
      parameters: {type: object, propertyNames: {type: string}}
      options: {type: object, propertyNames: {type: string}}
      grid: {type: object, minProperties: 1, additionalProperties: {type: array, minItems: 1}}
      tune_for: {$ref: "#/$defs/text"}
      preprocessing: {enum: [scale, encode, none]}
      alpha: {$ref: "#/$defs/alpha"}
      optional: {type: boolean}
