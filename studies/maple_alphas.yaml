# More alphas in one network, with and without more capacity, beside as many separate networks.
extends: common/maple
methods:
  one_alpha:
  maple_2: {method: maple, set: {maple: {alphas: 2}}}
  unscaled_2: {method: maple, set: {maple: {alphas: 2, capacity_scaling: false}}}
  seeds_2: {method: seed_ensemble, set: {maple: {alphas: 2}}}
  maple_4: {method: maple, set: {maple: {alphas: 4}}}
  unscaled_4: {method: maple, set: {maple: {alphas: 4, capacity_scaling: false}}}
  seeds_4: {method: seed_ensemble, set: {maple: {alphas: 4}}}
budgets:
  long:
    methods: &more_alphas
      maple_8: {method: maple, set: {maple: {alphas: 8}}}
      unscaled_8: {method: maple, set: {maple: {alphas: 8, capacity_scaling: false}}}
      seeds_8: {method: seed_ensemble, set: {maple: {alphas: 8}}}
      maple_16: {method: maple, set: {maple: {alphas: 16}}}
      unscaled_16: {method: maple, set: {maple: {alphas: 16, capacity_scaling: false}}}
      seeds_16: {method: seed_ensemble, set: {maple: {alphas: 16}}}
      maple_24: {method: maple, set: {maple: {alphas: 24}}}
      unscaled_24: {method: maple, set: {maple: {alphas: 24, capacity_scaling: false}}}
      seeds_24: {method: seed_ensemble, set: {maple: {alphas: 24}}}
  full:
    methods: *more_alphas
