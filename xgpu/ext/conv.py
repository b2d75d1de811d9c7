"""Two-dimensional convolution in float32 and float64, and the kernels of its gradient."""

from xgpu._api.signal.convolution import col2im2d, conv2d, conv_act_grad, conv_bias_act, im2col2d

__all__ = ["col2im2d", "conv2d", "conv_act_grad", "conv_bias_act", "im2col2d"]
