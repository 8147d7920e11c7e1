# Each backbone without and with MAPLE's head and losses.
extends: common/maple
methods:
  transformer: {method: one_alpha, set: {maple: {backbone: transformer}}}
  transformer_maple: {method: maple, set: {maple: {backbone: transformer}}}
  gru: {method: one_alpha, set: {maple: {backbone: gru}}}
  gru_maple: {method: maple, set: {maple: {backbone: gru}}}
  lstm: {method: one_alpha, set: {maple: {backbone: lstm}}}
  lstm_maple: {method: maple, set: {maple: {backbone: lstm}}}
  tcn: {method: one_alpha, set: {maple: {backbone: tcn}}}
  tcn_maple: {method: maple, set: {maple: {backbone: tcn}}}
  mamba: {method: one_alpha, set: {maple: {backbone: mamba}}}
  mamba_maple: {method: maple, set: {maple: {backbone: mamba}}}
