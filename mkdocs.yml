site_name: cardsbot
theme:
  name: readthedocs
  highlightjs: false
strict: true
hooks: [docs/site.py]
exclude_docs: "/site.py\n__pycache__/"
not_in_nav: /source/*
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            heading_level: 2
            show_source: false
            docstring_options: {warnings: false}
nav:
  - index.md
  - Tutorials:
      - tutorials/tiger-to-dialogbot.md
      - tutorials/rsa-lexicon-to-fit.md
      - tutorials/your-own-agent.md
      - notebooks.md
  - The game: [game.md, six.md, english.md, viewer.md]
  - Agents: [agents.md, conversation.md, language-models.md, environments.md, rl-libraries.md, extending.md]
  - Batches: [batches.md, experiments.md, batch-files.md, long-runs.md, maxims.md, plots.md]
  - People: [study.md, corpus.md]
  - POMDPs: [solver.md, pomdp-format.md]
  - RSA: [rsa.md, rsa-examples.md, rsa-fitting.md, tuna.md, colors.md]
  - Results: [results.md, implicatures.md, benchmarks.md]
  - About: [glossary.md, architecture.md, departures.md, source/CHANGELOG.md]
  - Reference:
      - reference/commands.md
      - reference/game.md
      - reference/agents.md
      - reference/sims.md
      - reference/envs.md
      - reference/language.md
      - reference/solvers.md
      - reference/rsa.md
      - reference/rsa.learned.tuna.md
      - reference/rsa.learned.colors.md
      - reference/corpus.md
      - reference/plots.md
      - reference/viewer.md
      - reference/notebook.md
      - reference/modules.md
