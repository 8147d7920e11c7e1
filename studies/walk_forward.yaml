# Six test years, July to June, each after a year of validation. Paths are under the param study.data.
methods:
  alpha158:
  lightgbm:
  loom:
  alphapareto:
  alphapareto_paper_grammar: {method: alphapareto, set: {discover.grammar: paper}}
  maple:
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
  csi500: {data.path: cn/bars.parquet, data.members: cn/csi500_members.csv, data.benchmark: cn/csi500_index.csv}
walk_forward: {train_from: "2013-07-01", test_from: "2019-07-01", count: 6}
set:  # every method learns from the same ranked labels, and is refitted through validation
  discover: {labels: ranked, refit: true}
  maple: {labels: ranked, refit: true, horizon: 20}
budgets:
  reduced:
    set: {discover.steps: 30000, discover.encoder: sentence-transformers/all-MiniLM-L6-v2, maple.steps: 1000}
  full:
    seeds: [0, 1, 2]
    set: {discover.steps: 250000, maple.steps: 10000}
