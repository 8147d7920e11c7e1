# The MAPLE paper's years, label, loss and portfolio. Each maple_* study names its own methods.
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
  csi500: {data.path: cn/bars.parquet, data.members: cn/csi500_members.csv, data.benchmark: cn/csi500_index.csv}
  nikkei225:
    data: {path: jp/bars.parquet, members: jp/nikkei225_members.csv, benchmark: jp/nikkei225_index.csv, market: jp}
    backtest.cost_bps: 5
  sp500:
    data: {path: us/bars.parquet, members: us/sp500_members.csv, benchmark: us/spy_index.csv, market: us}
    backtest.cost_bps: 5
set:
  split: {train: ["2008-01-01", "2019-12-31"], valid: ["2020-01-01", "2020-12-31"], test: ["2021-01-01", "2024-12-31"]}
  label.horizon: 5
  maple.extreme_tails: top
  backtest.strategy: sleeves
  backtest.impact: 0
budgets:
  reduced: {seeds: [0, 1, 2], set: {maple.steps: 1000}}
  long:  # until validation stops it: 2,000 steps without a gain
    seeds: [0, 1, 2]
    set: {maple: {steps: 10000, check_every: 200, patience: 10}, ci_sthpan.pretraining_steps: 2000, mera.pretraining_steps: 2000}
  full:  # 100 passes over the training days, as the same authors' TIPS has
    seeds: [0, 1, 2, 3, 4]
    set: {maple: {steps: 36000, batch: 8, learning_rate: 0.0001, check_every: 360, patience: 100}}
