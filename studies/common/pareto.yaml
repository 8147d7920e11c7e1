# The AlphaPareto paper's protocol. Each pareto_* study names its own methods, or takes these.
methods:
  alpha158:
  mlp:
  gp:
  alphagen:
  alphaqcm:
  alphaforge:
  alphapareto:
  random:
  loom:
baseline: alphapareto
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
  csi800:
    data: {path: cn/bars.parquet, members: cn/csi800_members.csv, benchmark: cn/sse_composite_index.csv}
    discover.palette.ic: 0.085
set:
  preset: paper
  backtest: {strategy: top_k, impact: 0}
  split: {train: ["2013-07-01", "2023-06-30"], valid: ["2023-07-01", "2024-06-30"], test: ["2024-07-01", "2025-06-30"]}
  alpha158: {labels: raw, refit: false}
  mlp: {labels: raw, refit: false}
  loom.refit: false
budgets:
  reduced:
    seeds: [0, 1, 2]
    set:
      discover: {formulas: 5000, steps: 500000, encoder: sentence-transformers/all-MiniLM-L6-v2, ppo.epochs: 4}
  long:  # the paper's steps and seeds, with an encoder and rivals that suit CPUs
    seeds: [0, 1, 2, 3, 4]
    set:
      discover: {steps: 250000, encoder: sentence-transformers/all-MiniLM-L6-v2}
  full:
    seeds: [0, 1, 2, 3, 4]
    set:
      discover: {steps: 250000, encoder: Qwen/Qwen3-Embedding-4B}
      mlp: {draws: 18, steps: 20000, batch: 8}
      alphaqcm: {quantiles: 200, updates: 400, learning_rate: 0.00005}
      alphaforge: {draws: 2000, predictor_steps: 5000, generator_steps: 200}
