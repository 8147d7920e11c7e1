# The weight of the diversity loss. `runs.csv` has the alphas' correlation at each.
extends: common/maple
methods:
  weight_0: {method: maple, set: {maple: {diversity_weight: 0}}}
  weight_0.05: {method: maple, set: {maple: {diversity_weight: 0.05}}}
  weight_0.1: {method: maple, set: {maple: {diversity_weight: 0.1}}}
  weight_0.15: {method: maple, set: {maple: {diversity_weight: 0.15}}}
  weight_0.2: {method: maple, set: {maple: {diversity_weight: 0.2}}}
  weight_0.5: {method: maple, set: {maple: {diversity_weight: 0.5}}}
