"""Train PPO beside DialogBot with Stable-Baselines3, and then let it play in `cardsbot simulate`.

    pip install stable-baselines3 sb3-contrib
    python envs/train_sb3.py
    cardsbot simulate --pair envs/train_sb3.py:Trained,dialog --pair listener,dialog

The learner is given the literal belief, so it needs no memory of its own, and the mask of moves
that have an effect. The reward is the game's own, with no shaping. Only the network's weights are
saved, since loading Stable-Baselines3's own files unpickles them.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from cardsbot.agents import PolicyAgent
from cardsbot.envs.sb3 import SB3VecEnv

WEIGHTS = "ppo_cards.npz"
STEPS = 1_500_000
DISCOUNT = 0.95


class Features(BaseFeaturesExtractor):
    """The observation, on one scale. Stable-Baselines3 has made each `Discrete` field one-hot.

    A belief's entries are near 1/16, too small beside those ones, so it is divided by its peak.
    Its value at the learner's own place decides whether to search, and gets an input to itself.
    """

    def __init__(self, space):
        super().__init__(space, features_dim=2 * int(space["place"].n) + 4)

    def forward(self, seen):
        place, card_here, turn = (seen[name].flatten(1) for name in ("place", "card_here", "turn"))
        peak = seen["belief"].amax(1, keepdim=True)
        belief = seen["belief"] / peak
        here = (belief * place).sum(1, keepdim=True)
        elapsed = turn @ torch.linspace(0, 2, turn.shape[1])[:, None]
        return 2 * torch.cat([place, belief, here, peak, card_here[:, 1:], elapsed], dim=1)


def make_model(envs, **settings):
    network = {
        "features_extractor_class": Features,
        "net_arch": {"pi": [128, 128], "vf": [64, 64]},
        "activation_fn": torch.nn.ReLU,
    }
    return MaskablePPO("MultiInputPolicy", envs, policy_kwargs=network, device="cpu", **settings)


def train(steps, out, seed=1000):
    """The 512 games have the seeds from `seed` up, so evaluate on a lower one."""
    envs = VecMonitor(SB3VecEnv(512, "regions", partner="dialog", belief=True))
    model = make_model(
        VecNormalize(envs, norm_obs=False, gamma=DISCOUNT),
        learning_rate=lambda left: 3e-3 * max(left, 0),
        n_steps=32,
        batch_size=1024,
        n_epochs=3,
        gamma=DISCOUNT,
        gae_lambda=0.8,
        ent_coef=0.01,
        stats_window_size=2000,
        seed=seed,
        verbose=1,
    )
    model.learn(steps, log_interval=10)
    np.savez(out, **{name: each.numpy() for name, each in model.policy.state_dict().items()})


@cache
def load(weights):
    policy = make_model(SB3VecEnv(1, "regions", partner="random", belief=True)).policy
    with np.load(weights) as saved:
        policy.load_state_dict({name: torch.from_numpy(each) for name, each in saved.items()})
    return policy


class Trained(PolicyAgent):
    """The trained policy, drawing its actions as it did in training."""

    shares = ("network",)  # A batch need not copy it for each game.

    def __init__(self, weights=WEIGHTS):
        super().__init__(self.choose)
        self.network = load(weights)

    def reset(self, game, seat, rng):
        super().reset(game, seat, rng)
        self.game, self.rng = game, rng

    @torch.no_grad()
    def choose(self, observation):
        mask = self.game.action_mask(observation["place"])
        seen, _ = self.network.obs_to_tensor(observation)
        logits = self.network.get_distribution(seen, mask).distribution.logits[0].numpy()
        return int(np.argmax(logits + self.rng.gumbel(size=len(logits))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--out", type=Path, default=Path(WEIGHTS))
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists; remove it, or give another --out")
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    train(arguments.steps, arguments.out, arguments.seed)
    print(f"Wrote {arguments.out}, after {time.process_time():.0f} s of CPU.")
