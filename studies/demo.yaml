# A small study on the synthetic demo market, to copy from.
methods:
  random:
  alphapareto:
  ic_reward: {method: alphapareto, set: {discover.reward: ic}}
universes:
  demo: {data.path: null}
walk_forward: {train_from: "2018-01-01", test_from: "2022-07-01", count: 2}
seeds: [0, 1]
set:
  discover.steps: 8000
  discover.encoder: none
