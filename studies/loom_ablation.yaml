# What the search, the network and the whole market each add to loom. It shares its first run with loom_china.
extends: common/china
methods:
  loom:
  no_network: {method: loom, set: {loom.linear_share: 1}}
  no_search: {method: loom, set: {loom.zoo: 0}}
  members_only: {method: loom, set: {data.learn_from: members}}
