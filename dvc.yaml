vars:
  # The project's own code and environment are found from an experiment's copy too.
  - alphaloom: PATH="$PATH:$DVC_ROOT/.venv/bin" PYTHONPATH=lib alphaloom
  # Appended to a path, it turns an unset one into the file "None".
  - or_none: ""

stages:
  ingest:
    cmd: ${alphaloom} ingest
    deps:
      - ${data.path}${or_none}
      - ${data.members}${or_none}
      - ${data.benchmark}${or_none}
      - ${data.sectors}${or_none}
      - stages/ingest.py
      - lib/alphaloom/sources
      - lib/alphaloom/market
      - lib/alphaloom/runtime
    params: [data.path, data.members, data.benchmark, data.sectors, data.encoding, data.date_order, data.decimal]
    outs: [data/ingested, data/benchmark.parquet]

  validate:
    cmd: ${alphaloom} validate
    deps:
      - data/ingested
      - stages/validate.py
      - lib/alphaloom/sources
      - lib/alphaloom/market
      - lib/alphaloom/runtime
    outs: [data/validated]
    metrics:
      - metrics/validate.json: {cache: false}

  features:
    cmd: ${alphaloom} features
    deps:
      - data/validated
      - stages/features.py
      - lib/alphaloom/sources
      - lib/alphaloom/market
      - lib/alphaloom/params
      - lib/alphaloom/runtime
    params: [preset, split, label]
    outs: [data/features/whole, data/features/cut]

  embed:
    cmd: ${alphaloom} embed
    deps:
      - data/features/cut
      - stages/embed.py
      - lib/alphaloom/methods/alphapareto
      - lib/alphaloom/formulas
      - lib/alphaloom/runtime
    params: [device, discover.encoder]
    outs: [data/encoder]

  discover:
    cmd: ${alphaloom} discover
    deps:
      - data/features/cut
      - data/encoder
      - stages/discover.py
      - lib/alphaloom/project/runs.py
      - lib/alphaloom/methods
      - lib/alphaloom/formulas
      - lib/alphaloom/evaluation
      - lib/alphaloom/market
      - lib/alphaloom/params
      - lib/alphaloom/runtime
    params: [seed, threads, device, preset, discover]
    outs: [data/models/pool.json]
    metrics:
      - metrics/discover.json: {cache: false}
    plots:
      - metrics/plots/discover.csv: {cache: false, x: step, y: valid_ic}

  predict:
    foreach:
      alphapareto: data/models/pool.json
    do:
      cmd: ${alphaloom} predict ${key}
      deps:
        - ${item}
        - data/features/whole
        - stages/predict.py
        - lib/alphaloom/project/runs.py
        - lib/alphaloom/methods
        - lib/alphaloom/formulas
        - lib/alphaloom/evaluation
        - lib/alphaloom/market
        - lib/alphaloom/runtime
      outs: ["data/signals/${key}.parquet"]
      metrics:
        - metrics/predict/${key}.json: {cache: false}

  report:
    cmd: ${alphaloom} report
    deps:
      - metrics/discover.json
      - metrics/predict/alphapareto.json
      - stages/report.py
    outs:
      - metrics/tables: {cache: false}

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
