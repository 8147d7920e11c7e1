# Six test years, July to June, each after a year of validation. Paths are under the param study.data.
methods:
  random:
  alphapareto:
  alphapareto_paper_grammar: {method: alphapareto, set: {discover.grammar: paper}}
  maple:
baseline: random
universes:
  csi300: {data.path: cn/bars.parquet, data.members: cn/csi300_members.csv, data.benchmark: cn/csi300_index.csv}
  csi500: {data.path: cn/bars.parquet, data.members: cn/csi500_members.csv, data.benchmark: cn/csi500_index.csv}
walk_forward: {train_from: "2013-07-01", test_from: "2019-07-01", count: 6}
seeds: [0]
set:
  discover.steps: 30000
  maple.steps: 1000
