# Loom's choices, on years that end before loom_china's begin.
extends: common/china
methods:
  loom:
  libraries:
  plain_labels: {method: loom, set: {loom.neutral: 0}}
  half_neutral: {method: loom, set: {loom.neutral: 0.5}}
  wholly_neutral: {method: loom, set: {loom.neutral: 1}}
  one_horizon: {method: loom, set: {loom.horizons: 1}}
  light_decay: {method: loom, set: {loom.weight_decay: 0.35}}
  network_alone: {method: loom, set: {loom.linear_share: 0}}
  day_batches: {method: loom, set: {loom: {head: maple, alphas: 16, capacity_scaling: true, diversity_weight: 0.1}}}
  random_search: {method: loom, set: {loom.search: random}}
  policy_search: {method: loom, set: {loom.search: alphapareto}}
  trees: {method: lightgbm, set: {lightgbm: {horizons: 3, neutral: 0.8}}}
walk_forward: {train_from: "2011-01-01", test_from: "2014-07-01", count: 2, test_months: 30}
