# Our reading of DHMoE beside the same tree with no root. If they tie, the diffusion adds nothing.
extends: common/maple
methods:
  no_root: {method: dhmoe, set: {dhmoe.diffusion_steps: 0}}
  dhmoe_our_reading: {method: dhmoe}
