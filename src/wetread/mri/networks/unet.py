"""The one U-Net behind every image model."""

from itertools import pairwise

from torch import Tensor, nn

from wetread.mri.networks.plan import Architecture


def _layer(
    inputs: int, outputs: int, stride: int = 1, dilation: int = 1, size: int = 3
) -> nn.Module:
    convolution = nn.Conv3d(inputs, outputs, size, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm3d(outputs), nn.ReLU(inplace=True))


class _Block(nn.Module):
    """Layers in a row, and optionally a residual link around them."""

    def __init__(self, layers: list[nn.Module], link: nn.Module | None) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.link = link

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.layers(features)
        return result if self.link is None else result + self.link(features)


class UNet(nn.Module):
    """Maps (batch, channels, x, y, z) to class logits."""

    def __init__(self, plan: Architecture) -> None:
        super().__init__()
        first, dilation = plan.widths[0], plan.dilation

        def link(inputs: int, outputs: int, stride: int) -> nn.Module | None:
            return nn.Conv3d(inputs, outputs, 1, stride) if plan.residual else None

        # An even kernel centres each output voxel on the block of inputs that it stands for.
        self.stem = _layer(plan.channels, first, plan.stride, size=2 + plan.stride)
        self.down = nn.ModuleList(
            [_Block([_layer(first, first, 1, dilation)], link(first, first, 1))]
        )
        self.widen, self.up = nn.ModuleList(), nn.ModuleList()
        for fine, coarse in pairwise(plan.widths):
            layers = [_layer(fine, coarse, 2, dilation), _layer(coarse, coarse, 1, dilation)]
            self.down.append(_Block(layers, link(fine, coarse, 2)))
            self.widen.insert(0, nn.ConvTranspose3d(coarse, fine, 2, 2))
            self.up.insert(0, _Block([_layer(fine, fine)], link(fine, fine, 1)))
        self.head = nn.Sequential(*(_layer(first, first) for _ in range(plan.head_layers)))
        last = nn.Conv3d if plan.detail == 1 else nn.ConvTranspose3d
        self.classify = last(first, plan.classes, plan.detail, plan.detail)

    def forward(self, voxels: Tensor) -> Tensor:
        features, levels = self.stem(voxels), []
        for block in self.down:
            features = block(features)
            levels.append(features)
        for widen, block, across in zip(self.widen, self.up, levels[-2::-1], strict=True):
            features = block(widen(features) + across)
        logits: Tensor = self.classify(self.head(features))
        return logits
