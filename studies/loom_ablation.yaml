# What the search, the network and the whole market each add to loom's IC. It shares loom's runs with loom_china.
extends: common/china
methods:
  loom:
  no_network: {method: loom, set: {loom.linear_share: 1}}
  no_search: {method: loom, set: {loom.zoo: 0}}
  neither: {method: loom, set: {loom.zoo: 0, loom.linear_share: 1}}
  members_only: {method: loom, set: {data.learn_from: members}}
universes:
  csi300: {data.members: cn/csi300_members.csv}
  csi500: {data.members: cn/csi500_members.csv}
  market:
set: {backtest.strategy: top_k}  # which is quick
