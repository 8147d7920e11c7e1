"""What MAPLE is measured against."""

from alphaloom.methods.networks.common.method import NetworkMethod
from alphaloom.methods.networks.common.network import WindowNetwork
from alphaloom.methods.networks.maple.method import MapleNetwork
from alphaloom.params.methods import Backbone, LayerParams, MapleParams


class OneAlpha(LayerParams, NetworkMethod):
    """A backbone with a plain one-alpha head and the Spearman loss."""

    name = "one_alpha"
    backbone: Backbone = "transformer"

    def network(self) -> WindowNetwork:
        sizes = self.model_dump(include={"backbone", "width", "window", "dropout"})
        return MapleNetwork(MapleParams(**sizes, alphas=1, head="linear", extreme_weight=0, diversity_weight=0))
