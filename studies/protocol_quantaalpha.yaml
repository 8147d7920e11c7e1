# QuantaAlpha's protocol: Qlib's label and strategy on later years, traded at the open.
extends: common/protocol
set:
  split: {train: ["2016-01-01", "2020-12-31"], valid: ["2021-01-01", "2021-12-31"], test: ["2022-01-01", "2025-12-26"]}
  label: {horizon: 1, lag: 1}
  backtest: {strategy: top_k, top_k: 50, drop: 5, rebalance: 1, fill: open}
