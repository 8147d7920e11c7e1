import numpy as np
import torch

from alphaloom.formulas import Grammar
from alphaloom.methods import Run
from alphaloom.methods.searches.alphapareto.agent import Agent
from alphaloom.methods.searches.alphapareto.environment import FormulaEnvironments
from alphaloom.methods.searches.alphapareto.policy import DraftAndPool
from alphaloom.methods.searches.common.search import PoolSearch
from tests.builders import quick_params, small_dataset


def test_sharing_one_pass_between_prefixes_changes_no_output():
    environments = FormulaEnvironments(Grammar("paper", ["close"]), 1, earn=None)
    rng, observations = np.random.default_rng(0), [environments.reset()]
    for _ in range(60):
        action = rng.choice(np.flatnonzero(environments.action_masks()[0]))
        observations.append(environments.step(np.array([action]))[0])
    drafts, network = (
        torch.tensor(np.vstack(observations)),
        DraftAndPool(environments.observation_space, 8).eval(),
    )
    whole = network(drafts)
    torch.testing.assert_close(torch.cat([network(draft[None]) for draft in drafts]), whole)  # a token at a time
    network.lstm.dropout = 0
    torch.testing.assert_close(network.train()(drafts), whole)  # an episode at a time


def test_the_policy_learns_a_trivial_task():
    params = quick_params(discover__ppo__epochs=4)
    with PoolSearch(small_dataset(), params.discover, "raw", 0) as search:
        agent, shares = Agent(search, params.discover, Run()), []

    def pay_for_corr(formulas):
        rewards = np.array(["Corr" in str(formula) for formula in formulas], float)
        shares.append(rewards.mean())
        return rewards

    agent.ppo.env.earn = pay_for_corr
    agent.ppo.learn(20 * 1024)
    assert shares[0] < 0.3 < 0.6 < shares[-1]
