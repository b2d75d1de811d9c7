"""Matrix products, and convolution as one."""
