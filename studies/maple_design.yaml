# The trials that chose MAPLE's default loss, on years that end before those of maple_default.
# The reduced budget has a small network, which takes a quarter of the time.
methods:
  one_alpha:
  one_alpha_ranked: {method: one_alpha, set: {maple.labels: ranked}}
  top: {method: maple, set: {maple: {extreme_tails: top}}}
  top_ranked: {method: maple, set: {maple: {extreme_tails: top, labels: ranked}}}
  top_scaled: {method: maple, set: {maple: {extreme_tails: top, scale_labels: true}}}
  both: {method: maple, set: {maple: {extreme_tails: both}}}
  both_ranked: {method: maple, set: {maple: {extreme_tails: both, labels: ranked}}}
  both_scaled: {method: maple, set: {maple: {extreme_tails: both, scale_labels: true}}}
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv}
set:
  split: {train: ["2010-01-01", "2015-06-30"], valid: ["2015-07-01", "2016-06-30"], test: ["2016-07-01", "2019-06-30"]}
  label.horizon: 5
  maple: {labels: raw, scale_labels: false}
  backtest: {strategy: top_k, rebalance: weekly, impact: 0}
seeds: [0, 1, 2]
budgets:
  reduced: {set: {maple: {backbone: tcn, width: 32, check_every: 200}}}
