site_name: trueup
strict: true
use_directory_urls: false # so that the site can be read from the disk
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from elsewhere
extra_css:
  - site.css
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - pymdownx.superfences # code blocks inside lists
  - toc:
      permalink: true

nav:
  - Contents: index.md
  - getting-started.md
  - Guides:
      - guides/ci.md
      - guides/switch.md
      - guides/move-a-zone.md
      - guides/follow-instances.md
      - guides/cut-over.md
      - guides/dangling-records.md
      - guides/recover.md
  - Reference:
      - reference/commands.md
      - reference/rules.md
      - reference/rule-examples.md
      - reference/permissions.md
      - reference/json.md
      - reference/differences.md
  - Plans and applies:
      - reference/route53.md
      - reference/dns-view.md
      - reference/reach.md
      - reference/guardrails.md
      - reference/order.md
      - reference/targets.md
      - reference/caches.md
      - reference/effects.md
      - reference/crashes.md
  - trueup's own commands:
      - reference/check.md
      - reference/audit.md
      - reference/reports.md
      - reference/trace.md
      - reference/undo.md
      - reference/watch.md
      - reference/adopt.md
      - reference/zone-files.md
      - reference/sandbox.md
      - reference/selftest.md
  - As in Terraform:
      - reference/state.md
      - reference/state-servers.md
      - reference/credentials.md
      - reference/providers-and-modules.md
      - reference/provisioners.md
      - reference/ephemeral.md
      - reference/logging.md
      - reference/wrappers.md
  - For developers:
      - dev/architecture.md
      - dev/testing.md
      - dev/speed.md
      - dev/measurements.md
      - dev/sandbox.md
      - dev/adding-an-effect.md
      - dev/formats.md
