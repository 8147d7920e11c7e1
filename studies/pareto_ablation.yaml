# Table 4.
extends: common/pareto
methods:
  alphagen:
  encoder_only: {method: alphapareto, set: {discover.reward: ic}}
  objectives_only: {method: alphapareto, set: {discover.encoder: none}}
  alphapareto:
baseline: alphagen
