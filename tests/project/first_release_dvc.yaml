vars:
  # The project's own code and environment are found from an experiment's copy too.
- alphaloom: PATH="$PATH:$DVC_ROOT/.venv/bin" alphaloom
  # Appended to a path, it turns an unset one into the file "None".
- or_none: ""

stages:
  fingerprint:
    desc: Hash the installed code, so that an upgrade reruns the stages.
    cmd: ${alphaloom} fingerprint
    always_changed: true
    outs:
    - data/code.sha256
  ingest:
    cmd: ${alphaloom} ingest
    deps:
    - ${data.path}${or_none}
    - ${data.members}${or_none}
    - ${data.benchmark}${or_none}
    - ${data.sectors}${or_none}
    - data/code.sha256
    params:
    - data.path
    - data.members
    - data.benchmark
    - data.sectors
    - data.encoding
    - data.date_order
    - data.decimal
    - data.columns
    - data.fields
    - data.qlib_volume
    - data.check_adjustment
    outs: [data/ingested, data/benchmark.parquet]

  validate:
    cmd: ${alphaloom} validate
    deps:
    - data/ingested
    - data/code.sha256
    outs: [data/validated]
    metrics:
    - metrics/validate.json: {cache: false}

  features:
    cmd: ${alphaloom} features
    deps:
    - data/validated
    - data/code.sha256
    params: [preset, split, label]
    outs: [data/features/whole, data/features/cut]

  embed:
    cmd: ${alphaloom} embed
    deps:
    - data/features/cut/panel.json
    - data/code.sha256
    params: [device, discover.encoder]
    outs: [data/encoder]

  discover:
    cmd: ${alphaloom} discover
    deps:
    - data/features/cut
    - data/encoder
    - ${discover.start_file}${or_none}
    - data/code.sha256
    params: [seed, threads, device, preset, discover]
    outs: [data/models/pool.json]
    metrics:
    - metrics/discover.json: {cache: false}
    plots:
    - metrics/plots/discover.csv: {cache: false, x: step, y: valid_ic}

  maple:
    cmd: ${alphaloom} maple
    deps:
    - data/features/cut
    - data/code.sha256
    params: [seed, threads, device, maple]
    outs: [data/models/maple]
    metrics:
    - metrics/maple.json: {cache: false}
    plots:
    - metrics/plots/maple.csv: {cache: false, x: step, y: valid_rank_ic}

  loom:
    cmd: ${alphaloom} loom
    deps:
    - data/features/cut
    - data/encoder
    - ${discover.start_file}${or_none}
    - data/code.sha256
    params: [seed, threads, device, preset, discover, loom]
    outs: [data/models/loom]
    metrics:
    - metrics/loom.json: {cache: false}
    plots:
    - metrics/plots/loom.csv: {cache: false, x: step, y: valid_rank_ic}

  tune:
    cmd: ${alphaloom} tune
    deps:
    - data/features/cut
    - data/models/pool.json
    - data/models/maple
    - metrics/discover.json
    - metrics/maple.json
    - metrics/plots/discover.csv
    - metrics/plots/maple.csv
    - ${discover.start_file}${or_none}
    - data/code.sha256
    params: [seed, threads, device, preset, data.market, discover, maple, tune]
    outs:
    - data/models/tuned
    - metrics/tuned: {cache: false}
    - metrics/plots/tuned: {cache: false}
    - metrics/plots/trials: {cache: false}
    metrics:
    - metrics/tune.json: {cache: false}

  predict:
    foreach:
      loom: data/models/loom
      alphapareto: data/models/pool.json
      alphapareto_tuned: data/models/tuned/pool.json
      maple: data/models/maple
      maple_tuned: data/models/tuned/maple
    do:
      cmd: ${alphaloom} predict ${key}
      deps:
      - ${item}
      - data/features/whole
      - data/code.sha256
      params: [threads, device]
      outs: ["data/signals/${key}.parquet"]
      metrics:
      - metrics/predict/${key}.json: {cache: false}

  backtest:
    cmd: ${alphaloom} backtest
    deps:
    - data/signals
    - data/features/whole
    - data/benchmark.parquet
    - metrics/tune.json
    - data/code.sha256
    params: [data.market, backtest]
    outs: [data/backtests]
    metrics:
    - metrics/backtest.json: {cache: false}
    plots:
    - metrics/plots/equity.csv: {cache: false, x: date, y: benchmark}

  report:
    cmd: ${alphaloom} report
    deps:
    - data/features/whole
    - data/models
    - data/signals
    - data/backtests
    - metrics/validate.json
    - metrics/discover.json
    - metrics/maple.json
    - metrics/loom.json
    - metrics/tune.json
    - metrics/tuned
    - metrics/predict
    - metrics/backtest.json
    - metrics/plots
    - data/code.sha256
    params: [backtest.quantiles]
    outs:
    - metrics/report.html
    - metrics/tables: {cache: false}

  study:
    foreach: ${study.run}
    do:
      desc: It names its own data and caches each run, so it checks for itself what is out of date.
      cmd: ${alphaloom} study ${item}
      always_changed: true
      deps:
      - "studies/${item}.yaml"
      - studies/common
      - data/code.sha256
      outs:
      - metrics/studies/${item}: {cache: false}

plots:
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
