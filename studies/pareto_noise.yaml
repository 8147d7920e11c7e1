# Table 9, which the paper runs on CSI800.
extends: common/pareto
methods:
  objectives_only: {method: alphapareto, set: {discover.encoder: none}}
  noise: {method: alphapareto, set: {discover.encoder: noise}}
  alphapareto:
