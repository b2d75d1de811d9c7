#!/bin/sh
# Sees that the tests have an adapter other than OpenGL, installing Mesa's lavapipe if need be.
# Usage: ensure_adapter.sh PYTHON
set -eu
python=$1

has_adapter() {
    "$python" -c 'import xgpu; raise SystemExit(all(a.backend == "OpenGL" for a in xgpu.ext.available()))'
}

# The last two give the OpenGL adapter that one test uses.
packages="mesa-vulkan-drivers libvulkan1 libegl1 libgl1-mesa-dri"

has_adapter && exit 0
if [ "$(id -u)" -eq 0 ]; then sudo=""; else sudo="sudo -n"; fi
echo "No Vulkan adapter: installing $packages" >&2
# shellcheck disable=SC2086
if $sudo apt-get update -qq &&
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $packages >/dev/null &&
    has_adapter; then
    exit 0
fi
echo "The tests need a Vulkan adapter. On Debian or Ubuntu: sudo apt-get install $packages" >&2
exit 1
