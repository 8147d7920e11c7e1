# From one alpha to MAPLE, a part at a time.
extends: common/maple
methods:
  one_alpha:
  eight_alphas:
    method: maple
    set: {maple: {alphas: 8, capacity_scaling: false, head: linear, extreme_weight: 0, diversity_weight: 0}}
  transformer_block:
    method: maple
    set: {maple: {alphas: 8, capacity_scaling: false, head: block, extreme_weight: 0, diversity_weight: 0}}
  light_attention:
    method: maple
    set: {maple: {alphas: 8, capacity_scaling: false, head: attention, extreme_weight: 0, diversity_weight: 0}}
  summed_predictions:
    method: maple
    set: {maple: {alphas: 8, capacity_scaling: false, extreme_weight: 0, diversity_weight: 0}}
  diversity:
    method: maple
    set: {maple: {alphas: 8, capacity_scaling: false, extreme_weight: 0}}
  extreme_rank:
    method: maple
    set: {maple: {alphas: 8, capacity_scaling: false, diversity_weight: 0}}
  extreme_rank_and_diversity:
    method: maple
    set: {maple: {alphas: 8, capacity_scaling: false}}
  capacity_scaling:
    method: maple
    set: {maple: {alphas: 8}}
  maple:
