site_name: nntests
theme:
  name: readthedocs
  highlightjs: false
strict: true
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_source: false
            show_root_heading: true
            heading_level: 3
            filters: ["!^_", "!^(columns|varying_rows|none|only|plan|rows|summarised|undefined|worded)$"]
nav:
  - Getting started: index.md
  - Choosing a test: choosing.md
  - Guides:
      - Comparing samples: guides/samples.md
      - A drift check: guides/drift.md
      - Goodness of fit: guides/goodness-of-fit.md
      - Dependence: guides/dependence.md
      - Confounders: guides/confounders.md
      - Dependent rows: guides/rows.md
      - Distances of your choice: guides/distances.md
      - Time series: guides/series.md
      - Screening a table: guides/screen.md
      - Entropy and information: guides/estimates.md
      - Size and selection: guides/association.md
      - Causal strength: guides/strength.md
      - Cause and effect: guides/direction.md
      - Power and sample size: guides/power.md
      - Writing a statistic: guides/statistic.md
      - Other libraries and clusters: guides/adapters.md
      - The command line: guides/command-line.md
  - Reference:
      - Methods: methods.md
      - Glossary: glossary.md
      - Input and limits: limits.md
      - Level and accuracy: validity.md
      - Level on rows in order: validity-series.md
      - Performance: performance.md
      - The papers' experiments: experiments.md
      - Data sets: data.md
      - Coming from other libraries: migration.md
      - Architecture: architecture.md
      - API: api.md
