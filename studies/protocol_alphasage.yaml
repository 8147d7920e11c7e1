# AlphaSAGE's protocol: the 20-day return from the score's own close, and the top fifth held for 20 days.
extends: common/protocol
set:
  split: {train: ["2010-01-01", "2020-12-31"], valid: ["2021-01-01", "2021-12-31"], test: ["2022-01-01", "2024-12-31"]}
  label: {horizon: 20, lag: 0}
  backtest: {strategy: sleeves, top_k: 60, rebalance: 20, weighting: equal, fill: close}
