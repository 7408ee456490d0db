site_name: boxscore
site_dir: build/site
# The site then works from disk too.
use_directory_urls: false
hooks: [docs/site_files.py]

theme:
  name: material
  # The default fonts come from another host.
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Overview: README.md
      - docs/install.md
      - docs/tutorial.md
      - docs/metrics.md
  - Score:
      - docs/evaluating.md
      - docs/layouts.md
      - docs/diagnosis.md
      - docs/attributes.md
      - docs/shapes.md
      - docs/explain.md
      - docs/agree.md
      - docs/rankings.md
      - docs/clusters.md
  - Improve and ship:
      - docs/errors.md
      - docs/mistakes.md
      - docs/slices.md
      - docs/report.md
      - docs/thresholds.md
      - docs/compare.md
      - docs/ci.md
  - Frameworks:
      - docs/frameworks.md
      - docs/training.md
      - From torchmetrics: docs/torchmetrics.md
      - From pycocotools: docs/pycocotools.md
      - From Cartucho/mAP: docs/cartucho.md
  - Reference:
      - docs/reference.md
      - docs/api.md
      - docs/protocols.md
      - docs/formats.md
      - docs/formats-text.md
      - docs/outputs.md
      - docs/limits.md
      - docs/glossary.md
  - The project:
      - docs/benchmarks.md
      - docs/architecture.md
      - CHANGELOG.md

not_in_nav: examples/
