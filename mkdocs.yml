site_name: cardsbot
theme:
  name: readthedocs
  highlightjs: false
extra_css: [site.css]
strict: true
hooks: [docs/site.py]
exclude_docs: "/*.py\n__pycache__/"
not_in_nav: /source/*
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/defaults.py]
            show_root_heading: true
            heading_level: 2
            show_source: false
            separate_signature: true
            merge_init_into_class: true
            show_labels: false
            docstring_options: {warnings: false}
nav:
  - Home: index.md
  - Tutorials:
      - tutorials/tiger-to-dialogbot.md
      - tutorials/rsa-lexicon-to-fit.md
      - tutorials/your-own-agent.md
      - notebooks.md
  - The game: [game.md, six.md, english.md, viewer.md]
  - Agents: [agents.md, conversation.md, language-models.md, environments.md, rl-libraries.md, extending.md]
  - Experiments: [batches.md, long-runs.md, maxims.md, plots.md, study.md, corpus.md]
  - POMDPs: [solver.md, pomdp-format.md]
  - RSA: [rsa.md, rsa-examples.md, rsa-fitting.md, tuna.md, colors.md]
  - Results: [results.md, implicatures.md, benchmarks.md]
  - About: [glossary.md, architecture.md, source/CHANGELOG.md]
  - Reference:
      - reference/commands.md
      - cardsbot.game: reference/game.md
      - cardsbot.tasks: reference/tasks.md
      - cardsbot.agents: reference/agents.md
      - cardsbot.agents.llm: reference/agents.llm.md
      - cardsbot.sims: reference/sims.md
      - cardsbot.envs: reference/envs.md
      - cardsbot.language: reference/language.md
      - cardsbot.solvers: reference/solvers.md
      - cardsbot.rsa: reference/rsa.md
      - cardsbot.rsa.learned.tuna: reference/rsa.learned.tuna.md
      - cardsbot.rsa.learned.colors: reference/rsa.learned.colors.md
      - cardsbot.corpus: reference/corpus.md
      - cardsbot.study: reference/study.md
      - cardsbot.plots: reference/plots.md
      - cardsbot.viewer: reference/viewer.md
      - cardsbot.notebook: reference/notebook.md
      - cardsbot.base: reference/base.md
