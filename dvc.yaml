# `make deps` writes each stage's deps under lib/ and stages/, from the import graph.
vars:
  # The project's own code and environment are found from an experiment's copy too.
  - alphaloom: PATH="$PATH:$DVC_ROOT/.venv/bin" PYTHONPATH=lib alphaloom

stages:
  fingerprint:
    desc: Hash the input files, the choice of models and the code, for each stage that they affect.
    cmd: ${alphaloom} fingerprint
    always_changed: true
    outs: [data/fingerprints]

  ingest:
    cmd: ${alphaloom} ingest
    deps:
      - data/fingerprints/ingest.json
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/sources
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/ingest.py
      - stages/options.py
    params: [data]
    outs: [data/ingested, data/benchmark.parquet]

  validate:
    cmd: ${alphaloom} validate
    deps:
      - data/fingerprints/validate.json
      - data/ingested
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/bars.py
      - lib/alphaloom/project/kept_split.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/table_output.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/sources
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/options.py
      - stages/validate.py
    params: [data.suite]
    outs:
      - data/validated
      - metrics/validate.json: {cache: false}

  features:
    cmd: ${alphaloom} features
    deps:
      - data/fingerprints/features.json
      - data/validated
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/bars.py
      - lib/alphaloom/project/kept_split.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/sources
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/features.py
      - stages/options.py
    params: [preset, split, label]
    outs:
      - data/features/whole
      - data/features/cut
      - metrics/split.json: {cache: false, persist: true}

  embed:
    cmd: ${alphaloom} embed
    deps:
      - data/fingerprints/embed.json
      - data/features/cut/panel.json
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/objectives.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/formulas
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/methods/__init__.py
      - lib/alphaloom/methods/base.py
      - lib/alphaloom/methods/checkpoints.py
      - lib/alphaloom/methods/fitting.py
      - lib/alphaloom/methods/formula_model.py
      - lib/alphaloom/methods/model.py
      - lib/alphaloom/methods/registry.py
      - lib/alphaloom/methods/searches/__init__.py
      - lib/alphaloom/methods/searches/alphapareto/__init__.py
      - lib/alphaloom/methods/searches/alphapareto/attention.py
      - lib/alphaloom/methods/searches/alphapareto/encoder.py
      - lib/alphaloom/methods/searches/alphapareto/language_model.py
      - lib/alphaloom/methods/searches/alphapareto/prompt.py
      - lib/alphaloom/methods/searches/common/__init__.py
      - lib/alphaloom/methods/searches/common/model.py
      - lib/alphaloom/methods/storage.py
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/embed.py
      - stages/options.py
    params: [device, discover.encoder]
    outs: [data/encoder]

  discover:
    cmd: ${alphaloom} discover
    deps:
      - data/fingerprints/discover.json
      - data/features/cut
      - data/encoder
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/objectives.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/evaluation/styles.py
      - lib/alphaloom/formulas
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/methods/__init__.py
      - lib/alphaloom/methods/assessment.py
      - lib/alphaloom/methods/base.py
      - lib/alphaloom/methods/checkpoints.py
      - lib/alphaloom/methods/fitting.py
      - lib/alphaloom/methods/formula_model.py
      - lib/alphaloom/methods/model.py
      - lib/alphaloom/methods/registry.py
      - lib/alphaloom/methods/searches/__init__.py
      - lib/alphaloom/methods/searches/alphapareto
      - lib/alphaloom/methods/searches/common/__init__.py
      - lib/alphaloom/methods/searches/common/lasso.py
      - lib/alphaloom/methods/searches/common/method.py
      - lib/alphaloom/methods/searches/common/model.py
      - lib/alphaloom/methods/searches/common/pool.py
      - lib/alphaloom/methods/searches/common/search.py
      - lib/alphaloom/methods/searches/common/space.py
      - lib/alphaloom/methods/searches/common/tidying.py
      - lib/alphaloom/methods/storage.py
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/models.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/discover.py
      - stages/fitting.py
      - stages/options.py
    params: [seed, threads, device, preset, discover]
    outs:
      - data/models/pool.json
      - metrics/discover.json: {cache: false}
    plots:
      - metrics/plots/discover.csv: {cache: false, x: step, y: valid_ic}

  maple:
    cmd: ${alphaloom} maple
    deps:
      - data/fingerprints/maple.json
      - data/features/cut
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ensemble.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/objectives.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/evaluation/styles.py
      - lib/alphaloom/formulas
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/methods/__init__.py
      - lib/alphaloom/methods/assessment.py
      - lib/alphaloom/methods/base.py
      - lib/alphaloom/methods/checkpoints.py
      - lib/alphaloom/methods/fitting.py
      - lib/alphaloom/methods/formula_model.py
      - lib/alphaloom/methods/model.py
      - lib/alphaloom/methods/networks/__init__.py
      - lib/alphaloom/methods/networks/common/__init__.py
      - lib/alphaloom/methods/networks/common/backbones.py
      - lib/alphaloom/methods/networks/common/batches.py
      - lib/alphaloom/methods/networks/common/inputs.py
      - lib/alphaloom/methods/networks/common/layers.py
      - lib/alphaloom/methods/networks/common/mamba.py
      - lib/alphaloom/methods/networks/common/method.py
      - lib/alphaloom/methods/networks/common/model.py
      - lib/alphaloom/methods/networks/common/network.py
      - lib/alphaloom/methods/networks/common/sampling.py
      - lib/alphaloom/methods/networks/common/summaries.py
      - lib/alphaloom/methods/networks/common/training.py
      - lib/alphaloom/methods/networks/common/transformer.py
      - lib/alphaloom/methods/networks/maple
      - lib/alphaloom/methods/registry.py
      - lib/alphaloom/methods/searches/__init__.py
      - lib/alphaloom/methods/searches/common/__init__.py
      - lib/alphaloom/methods/searches/common/model.py
      - lib/alphaloom/methods/storage.py
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/models.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/fitting.py
      - stages/maple.py
      - stages/options.py
    params: [seed, threads, device, maple]
    outs:
      - data/models/maple
      - metrics/maple.json: {cache: false}
    plots:
      - metrics/plots/maple.csv: {cache: false, x: step, y: valid_rank_ic}

  loom:
    cmd: ${alphaloom} loom
    deps:
      - data/fingerprints/loom.json
      - data/features/cut
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/objectives.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/evaluation/styles.py
      - lib/alphaloom/formulas
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/methods/__init__.py
      - lib/alphaloom/methods/assessment.py
      - lib/alphaloom/methods/base.py
      - lib/alphaloom/methods/checkpoints.py
      - lib/alphaloom/methods/combiners/__init__.py
      - lib/alphaloom/methods/combiners/common/__init__.py
      - lib/alphaloom/methods/combiners/common/blocks.py
      - lib/alphaloom/methods/combiners/common/matrix.py
      - lib/alphaloom/methods/combiners/common/method.py
      - lib/alphaloom/methods/combiners/common/model.py
      - lib/alphaloom/methods/combiners/common/sampling.py
      - lib/alphaloom/methods/combiners/common/targets.py
      - lib/alphaloom/methods/combiners/loom
      - lib/alphaloom/methods/fitting.py
      - lib/alphaloom/methods/formula_model.py
      - lib/alphaloom/methods/model.py
      - lib/alphaloom/methods/networks/__init__.py
      - lib/alphaloom/methods/networks/common/__init__.py
      - lib/alphaloom/methods/networks/common/inputs.py
      - lib/alphaloom/methods/networks/common/layers.py
      - lib/alphaloom/methods/networks/common/network.py
      - lib/alphaloom/methods/networks/common/sampling.py
      - lib/alphaloom/methods/networks/common/summaries.py
      - lib/alphaloom/methods/networks/common/training.py
      - lib/alphaloom/methods/networks/maple/__init__.py
      - lib/alphaloom/methods/networks/maple/attention.py
      - lib/alphaloom/methods/networks/maple/head.py
      - lib/alphaloom/methods/networks/maple/loss.py
      - lib/alphaloom/methods/registry.py
      - lib/alphaloom/methods/searches/__init__.py
      - lib/alphaloom/methods/searches/alphapareto
      - lib/alphaloom/methods/searches/common/__init__.py
      - lib/alphaloom/methods/searches/common/lasso.py
      - lib/alphaloom/methods/searches/common/method.py
      - lib/alphaloom/methods/searches/common/model.py
      - lib/alphaloom/methods/searches/common/pool.py
      - lib/alphaloom/methods/searches/common/search.py
      - lib/alphaloom/methods/searches/common/space.py
      - lib/alphaloom/methods/searches/common/tidying.py
      - lib/alphaloom/methods/searches/evolve/__init__.py
      - lib/alphaloom/methods/searches/evolve/evaluator.py
      - lib/alphaloom/methods/searches/evolve/language.py
      - lib/alphaloom/methods/searches/evolve/pay.py
      - lib/alphaloom/methods/searches/evolve/ridge.py
      - lib/alphaloom/methods/searches/evolve/sample.py
      - lib/alphaloom/methods/searches/evolve/search.py
      - lib/alphaloom/methods/searches/evolve/selection.py
      - lib/alphaloom/methods/searches/random.py
      - lib/alphaloom/methods/storage.py
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/models.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/fitting.py
      - stages/loom.py
      - stages/options.py
    params: [seed, threads, device, preset, discover, loom]
    outs:
      - data/models/loom
      - metrics/loom.json: {cache: false}
    plots:
      - metrics/plots/loom.csv: {cache: false, x: step, y: valid_rank_ic}

  others:
    desc: Any other method among the models.
    cmd: ${alphaloom} others
    deps:
      - data/fingerprints/others.json
      - data/features/cut
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/objectives.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/evaluation/styles.py
      - lib/alphaloom/formulas
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/methods/__init__.py
      - lib/alphaloom/methods/assessment.py
      - lib/alphaloom/methods/base.py
      - lib/alphaloom/methods/checkpoints.py
      - lib/alphaloom/methods/fitting.py
      - lib/alphaloom/methods/formula_model.py
      - lib/alphaloom/methods/model.py
      - lib/alphaloom/methods/registry.py
      - lib/alphaloom/methods/searches/__init__.py
      - lib/alphaloom/methods/searches/common/__init__.py
      - lib/alphaloom/methods/searches/common/model.py
      - lib/alphaloom/methods/storage.py
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/models.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/fitting.py
      - stages/options.py
      - stages/others.py
    params: [seed, threads, device]
    outs:
      - data/models/others
      - metrics/plots/others: {cache: false}
      - metrics/others: {cache: false}

  tune:
    cmd: ${alphaloom} tune
    deps:
      - data/fingerprints/tune.json
      - data/features/cut
      - data/models/pool.json
      - data/models/maple
      - metrics/discover.json
      - metrics/maple.json
      - metrics/plots/discover.csv
      - metrics/plots/maple.csv
      - lib/alphaloom/__init__.py
      - lib/alphaloom/backtest
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ensemble.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/objectives.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/significance.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/evaluation/styles.py
      - lib/alphaloom/formulas
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/methods/__init__.py
      - lib/alphaloom/methods/assessment.py
      - lib/alphaloom/methods/base.py
      - lib/alphaloom/methods/checkpoints.py
      - lib/alphaloom/methods/fitting.py
      - lib/alphaloom/methods/formula_model.py
      - lib/alphaloom/methods/model.py
      - lib/alphaloom/methods/networks/__init__.py
      - lib/alphaloom/methods/networks/common/__init__.py
      - lib/alphaloom/methods/networks/common/backbones.py
      - lib/alphaloom/methods/networks/common/batches.py
      - lib/alphaloom/methods/networks/common/inputs.py
      - lib/alphaloom/methods/networks/common/layers.py
      - lib/alphaloom/methods/networks/common/mamba.py
      - lib/alphaloom/methods/networks/common/method.py
      - lib/alphaloom/methods/networks/common/model.py
      - lib/alphaloom/methods/networks/common/network.py
      - lib/alphaloom/methods/networks/common/sampling.py
      - lib/alphaloom/methods/networks/common/summaries.py
      - lib/alphaloom/methods/networks/common/training.py
      - lib/alphaloom/methods/networks/common/transformer.py
      - lib/alphaloom/methods/networks/maple
      - lib/alphaloom/methods/registry.py
      - lib/alphaloom/methods/searches/__init__.py
      - lib/alphaloom/methods/searches/alphapareto
      - lib/alphaloom/methods/searches/common/__init__.py
      - lib/alphaloom/methods/searches/common/lasso.py
      - lib/alphaloom/methods/searches/common/method.py
      - lib/alphaloom/methods/searches/common/model.py
      - lib/alphaloom/methods/searches/common/pool.py
      - lib/alphaloom/methods/searches/common/search.py
      - lib/alphaloom/methods/searches/common/space.py
      - lib/alphaloom/methods/searches/common/tidying.py
      - lib/alphaloom/methods/storage.py
      - lib/alphaloom/params
      - lib/alphaloom/portfolio
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/models.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/storage
      - lib/alphaloom/tuning
      - lib/alphaloom/types.py
      - lib/alphaloom/workers
      - stages/__init__.py
      - stages/fitting.py
      - stages/options.py
      - stages/tune.py
    params: [seed, threads, device, preset, data.market, discover, maple, tune]
    outs:
      - data/models/tuned
      - metrics/tuned: {cache: false}
      - metrics/plots/tuned: {cache: false}
      - metrics/plots/trials: {cache: false}
      - metrics/tune.json: {cache: false}

  live:
    desc: Refit the chosen model through the newest bar, if that is due.
    cmd: ${alphaloom} live
    deps:
      - data/fingerprints/live.json
      - data/features/whole
      - data/models/loom
      - data/models/pool.json
      - data/models/maple
      - data/models/others
      - data/models/tuned
      - lib/alphaloom/__init__.py
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ensemble.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/objectives.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/evaluation/styles.py
      - lib/alphaloom/formulas
      - lib/alphaloom/imports.py
      - lib/alphaloom/live/__init__.py
      - lib/alphaloom/live/calendar.py
      - lib/alphaloom/live/expectation.py
      - lib/alphaloom/live/journal.py
      - lib/alphaloom/live/revisions.py
      - lib/alphaloom/live/versions.py
      - lib/alphaloom/live/wording.py
      - lib/alphaloom/market
      - lib/alphaloom/methods/__init__.py
      - lib/alphaloom/methods/base.py
      - lib/alphaloom/methods/checkpoints.py
      - lib/alphaloom/methods/combiners/__init__.py
      - lib/alphaloom/methods/combiners/common/__init__.py
      - lib/alphaloom/methods/combiners/common/blocks.py
      - lib/alphaloom/methods/combiners/common/matrix.py
      - lib/alphaloom/methods/combiners/common/method.py
      - lib/alphaloom/methods/combiners/common/model.py
      - lib/alphaloom/methods/combiners/common/sampling.py
      - lib/alphaloom/methods/combiners/common/targets.py
      - lib/alphaloom/methods/combiners/loom
      - lib/alphaloom/methods/fitting.py
      - lib/alphaloom/methods/formula_model.py
      - lib/alphaloom/methods/model.py
      - lib/alphaloom/methods/networks/__init__.py
      - lib/alphaloom/methods/networks/common/__init__.py
      - lib/alphaloom/methods/networks/common/backbones.py
      - lib/alphaloom/methods/networks/common/batches.py
      - lib/alphaloom/methods/networks/common/inputs.py
      - lib/alphaloom/methods/networks/common/layers.py
      - lib/alphaloom/methods/networks/common/mamba.py
      - lib/alphaloom/methods/networks/common/method.py
      - lib/alphaloom/methods/networks/common/model.py
      - lib/alphaloom/methods/networks/common/network.py
      - lib/alphaloom/methods/networks/common/sampling.py
      - lib/alphaloom/methods/networks/common/summaries.py
      - lib/alphaloom/methods/networks/common/training.py
      - lib/alphaloom/methods/networks/common/transformer.py
      - lib/alphaloom/methods/networks/maple
      - lib/alphaloom/methods/ranking.py
      - lib/alphaloom/methods/registry.py
      - lib/alphaloom/methods/searches/__init__.py
      - lib/alphaloom/methods/searches/alphapareto
      - lib/alphaloom/methods/searches/common/__init__.py
      - lib/alphaloom/methods/searches/common/lasso.py
      - lib/alphaloom/methods/searches/common/method.py
      - lib/alphaloom/methods/searches/common/model.py
      - lib/alphaloom/methods/searches/common/pool.py
      - lib/alphaloom/methods/searches/common/search.py
      - lib/alphaloom/methods/searches/common/space.py
      - lib/alphaloom/methods/searches/common/tidying.py
      - lib/alphaloom/methods/searches/evolve/__init__.py
      - lib/alphaloom/methods/searches/evolve/evaluator.py
      - lib/alphaloom/methods/searches/evolve/language.py
      - lib/alphaloom/methods/searches/evolve/pay.py
      - lib/alphaloom/methods/searches/evolve/ridge.py
      - lib/alphaloom/methods/searches/evolve/sample.py
      - lib/alphaloom/methods/searches/evolve/search.py
      - lib/alphaloom/methods/searches/evolve/selection.py
      - lib/alphaloom/methods/searches/random.py
      - lib/alphaloom/methods/storage.py
      - lib/alphaloom/params
      - lib/alphaloom/portfolio/__init__.py
      - lib/alphaloom/portfolio/orders.py
      - lib/alphaloom/portfolio/risk.py
      - lib/alphaloom/portfolio/strategy.py
      - lib/alphaloom/portfolio/styles.py
      - lib/alphaloom/portfolio/terms.py
      - lib/alphaloom/portfolio/view.py
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/bars.py
      - lib/alphaloom/project/daily.py
      - lib/alphaloom/project/kept_split.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/models.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/sources
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/live.py
      - stages/options.py
    params: [threads, device, live.model, live.refit]
    outs:
      - data/models/live: {persist: true}

  # A tuned model comes `after` the untuned one's signal, which it copies if tuning changed nothing.
  predict:
    foreach:
      loom: {fit: loom, model: models/loom, signal: loom.parquet, metrics: loom.json, after: features/whole/dataset.json}
      alphapareto: {fit: discover, model: models/pool.json, signal: alphapareto.parquet, metrics: alphapareto.json, after: features/whole/dataset.json}
      alphapareto_tuned: {fit: discover, model: models/tuned/pool.json, signal: alphapareto_tuned.parquet, metrics: alphapareto_tuned.json, after: signals/alphapareto.parquet}
      maple: {fit: maple, model: models/maple, signal: maple.parquet, metrics: maple.json, after: features/whole/dataset.json}
      maple_tuned: {fit: maple, model: models/tuned/maple, signal: maple_tuned.parquet, metrics: maple_tuned.json, after: signals/maple.parquet}
      others: {fit: others, model: models/others, signal: others, metrics: others, after: models/tuned}
    do:
      cmd: ${alphaloom} predict ${key}
      deps:
        - data/fingerprints/predict.json
        - data/fingerprints/${item.fit}.json
        - data/${item.model}
        - data/${item.after}
        - data/features/whole
        - lib/alphaloom/__init__.py
        - lib/alphaloom/compute
        - lib/alphaloom/console.py
        - lib/alphaloom/errors.py
        - lib/alphaloom/evaluation/__init__.py
        - lib/alphaloom/evaluation/ic.py
        - lib/alphaloom/evaluation/intervals.py
        - lib/alphaloom/evaluation/objectives.py
        - lib/alphaloom/evaluation/signal.py
        - lib/alphaloom/evaluation/skill.py
        - lib/alphaloom/evaluation/styles.py
        - lib/alphaloom/formulas
        - lib/alphaloom/imports.py
        - lib/alphaloom/market
        - lib/alphaloom/methods/__init__.py
        - lib/alphaloom/methods/assessment.py
        - lib/alphaloom/methods/base.py
        - lib/alphaloom/methods/checkpoints.py
        - lib/alphaloom/methods/fitting.py
        - lib/alphaloom/methods/formula_model.py
        - lib/alphaloom/methods/model.py
        - lib/alphaloom/methods/registry.py
        - lib/alphaloom/methods/searches/__init__.py
        - lib/alphaloom/methods/searches/common/__init__.py
        - lib/alphaloom/methods/searches/common/model.py
        - lib/alphaloom/methods/storage.py
        - lib/alphaloom/params
        - lib/alphaloom/project/__init__.py
        - lib/alphaloom/project/layout.py
        - lib/alphaloom/project/models.py
        - lib/alphaloom/project/placeholders.py
        - lib/alphaloom/project/provenance.py
        - lib/alphaloom/project/scope.py
        - lib/alphaloom/project/workspace.py
        - lib/alphaloom/storage
        - lib/alphaloom/types.py
        - stages/__init__.py
        - stages/fitting.py
        - stages/options.py
        - stages/predict.py
      params: [threads, device]
      outs:
        - data/signals/${item.signal}
        - metrics/predict/${item.metrics}: {cache: false}

  backtest:
    cmd: ${alphaloom} backtest
    deps:
      - data/fingerprints/backtest.json
      - data/signals
      - data/features/whole
      - data/benchmark.parquet
      - metrics/tune.json
      - lib/alphaloom/__init__.py
      - lib/alphaloom/backtest
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation/__init__.py
      - lib/alphaloom/evaluation/ic.py
      - lib/alphaloom/evaluation/intervals.py
      - lib/alphaloom/evaluation/signal.py
      - lib/alphaloom/evaluation/skill.py
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/params
      - lib/alphaloom/portfolio
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/bars.py
      - lib/alphaloom/project/experiments.py
      - lib/alphaloom/project/kept_split.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/models.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/sources
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/backtest.py
      - stages/options.py
    params: [data.market, backtest]
    outs:
      - data/backtests
      - metrics/backtest.json: {cache: false}
      - metrics/plots/equity.csv: {cache: false}

  report:
    cmd: ${alphaloom} report
    deps:
      - data/fingerprints/report.json
      - data/fingerprints/others.json
      - data/features/whole
      - data/models/loom
      - data/models/pool.json
      - data/models/maple
      - data/models/others
      - data/models/tuned
      - data/signals
      - data/backtests
      - metrics/validate.json
      - metrics/discover.json
      - metrics/maple.json
      - metrics/loom.json
      - metrics/others
      - metrics/tune.json
      - metrics/tuned
      - metrics/predict
      - metrics/backtest.json
      - metrics/plots
      - lib/alphaloom/__init__.py
      - lib/alphaloom/analysis
      - lib/alphaloom/compute
      - lib/alphaloom/console.py
      - lib/alphaloom/errors.py
      - lib/alphaloom/evaluation
      - lib/alphaloom/formulas
      - lib/alphaloom/imports.py
      - lib/alphaloom/market
      - lib/alphaloom/methods/__init__.py
      - lib/alphaloom/methods/base.py
      - lib/alphaloom/methods/checkpoints.py
      - lib/alphaloom/methods/combiners/__init__.py
      - lib/alphaloom/methods/combiners/common/__init__.py
      - lib/alphaloom/methods/combiners/common/blocks.py
      - lib/alphaloom/methods/combiners/common/matrix.py
      - lib/alphaloom/methods/combiners/common/method.py
      - lib/alphaloom/methods/combiners/common/model.py
      - lib/alphaloom/methods/combiners/common/sampling.py
      - lib/alphaloom/methods/combiners/common/targets.py
      - lib/alphaloom/methods/combiners/loom
      - lib/alphaloom/methods/fitting.py
      - lib/alphaloom/methods/formula_model.py
      - lib/alphaloom/methods/model.py
      - lib/alphaloom/methods/networks/__init__.py
      - lib/alphaloom/methods/networks/common/__init__.py
      - lib/alphaloom/methods/networks/common/backbones.py
      - lib/alphaloom/methods/networks/common/batches.py
      - lib/alphaloom/methods/networks/common/inputs.py
      - lib/alphaloom/methods/networks/common/layers.py
      - lib/alphaloom/methods/networks/common/mamba.py
      - lib/alphaloom/methods/networks/common/method.py
      - lib/alphaloom/methods/networks/common/model.py
      - lib/alphaloom/methods/networks/common/network.py
      - lib/alphaloom/methods/networks/common/sampling.py
      - lib/alphaloom/methods/networks/common/summaries.py
      - lib/alphaloom/methods/networks/common/training.py
      - lib/alphaloom/methods/networks/common/transformer.py
      - lib/alphaloom/methods/networks/maple
      - lib/alphaloom/methods/registry.py
      - lib/alphaloom/methods/searches/__init__.py
      - lib/alphaloom/methods/searches/alphapareto
      - lib/alphaloom/methods/searches/common/__init__.py
      - lib/alphaloom/methods/searches/common/lasso.py
      - lib/alphaloom/methods/searches/common/method.py
      - lib/alphaloom/methods/searches/common/model.py
      - lib/alphaloom/methods/searches/common/pool.py
      - lib/alphaloom/methods/searches/common/search.py
      - lib/alphaloom/methods/searches/common/space.py
      - lib/alphaloom/methods/searches/common/tidying.py
      - lib/alphaloom/methods/searches/evolve/__init__.py
      - lib/alphaloom/methods/searches/evolve/evaluator.py
      - lib/alphaloom/methods/searches/evolve/language.py
      - lib/alphaloom/methods/searches/evolve/pay.py
      - lib/alphaloom/methods/searches/evolve/ridge.py
      - lib/alphaloom/methods/searches/evolve/sample.py
      - lib/alphaloom/methods/searches/evolve/search.py
      - lib/alphaloom/methods/searches/evolve/selection.py
      - lib/alphaloom/methods/searches/random.py
      - lib/alphaloom/methods/storage.py
      - lib/alphaloom/pages
      - lib/alphaloom/params
      - lib/alphaloom/project/__init__.py
      - lib/alphaloom/project/experiments.py
      - lib/alphaloom/project/layout.py
      - lib/alphaloom/project/models.py
      - lib/alphaloom/project/placeholders.py
      - lib/alphaloom/project/provenance.py
      - lib/alphaloom/project/scope.py
      - lib/alphaloom/project/workspace.py
      - lib/alphaloom/report
      - lib/alphaloom/sources
      - lib/alphaloom/storage
      - lib/alphaloom/types.py
      - stages/__init__.py
      - stages/options.py
      - stages/report.py
    params: [backtest.quantiles, live.model]
    outs:
      - metrics/report.html
      - metrics/tables: {cache: false}
    # The only metrics that DVC shows. The stages' detailed figures are plain outputs.
    metrics:
      - metrics/summary: {cache: false}

  study:
    foreach: ${study.run}
    do:
      desc: It names its own data and caches each run, so it checks for itself what is out of date.
      # The name comes through the environment, as study@NAME, so that the shell never reads it.
      cmd: ${alphaloom} study "$DVC_STAGE"
      always_changed: true
      deps:
        - data/fingerprints/ingest.json
        - studies/${item}.yaml
        - studies/common
      outs:
        - metrics/studies/${item}: {cache: false}

plots:
  - Excess return:
      x: date
      y: {metrics/tables/excess.csv: excess_return}
      y_label: the chosen model's, net of costs
  - Discovery IC:
      x: step
      y: {metrics/plots/discover.csv: [train_ic, valid_ic]}
      y_label: IC
  - Discovery multiplier:
      x: step
      y: {metrics/plots/discover.csv: [lambda_ic, lambda_rre, lambda_pfs, lambda_dh]}
      y_label: weight in the reward
  - Discovery objectives:
      x: step
      y: {metrics/plots/discover.csv: [train_rre, train_pfs, train_dh]}
      y_label: objective
  - MAPLE losses:
      x: step
      y: {metrics/plots/maple.csv: [loss, spearman, extreme, diversity]}
      y_label: loss
  - Equity:
      x: date
      y: {metrics/plots/equity.csv: [benchmark, loom, alphapareto, alphapareto_tuned, maple, maple_tuned]}
      y_label: growth, net of costs
