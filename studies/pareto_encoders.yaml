# Table 3. `alphapareto` has the budget's own encoder: 23M parameters, or the paper's 4B.
extends: common/pareto
methods: [alphapareto]
budgets:
  reduced:
    methods: &small_encoders
      minilm_33m: {method: alphapareto, set: {discover.encoder: sentence-transformers/all-MiniLM-L12-v2}}
      smollm_135m: {method: alphapareto, set: {discover.encoder: HuggingFaceTB/SmolLM2-135M-Instruct}}
  long:
    methods: *small_encoders
  full:
    methods:
      deepseek_1.5b: {method: alphapareto, set: {discover.encoder: deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B}}
      deepseek_7b: {method: alphapareto, set: {discover.encoder: deepseek-ai/DeepSeek-R1-Distill-Qwen-7B}}
      deepseek_14b: {method: alphapareto, set: {discover.encoder: deepseek-ai/DeepSeek-R1-Distill-Qwen-14B}}
      deepseek_32b: {method: alphapareto, set: {discover.encoder: deepseek-ai/DeepSeek-R1-Distill-Qwen-32B}}
