#!/bin/sh
# Runs Windows Python, with Direct3D 12 provided by vkd3d over lavapipe. Debian 13's /usr must be
# mounted. Usage: wine.sh FOLDER ARGUMENTS...
set -u
folder=$1
shift
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all WINE_D3D_CONFIG=renderer=vulkan
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase,d3dcompiler_47=n,b'
export WINEPATH="Z:$folder/python/Library/bin"
export VK_DRIVER_FILES="$folder/icd.json" VK_ICD_FILENAMES="$folder/icd.json"

# Wine lists no adapter without a display.
number=$(mktemp)
Xvfb -displayfd 3 -nolisten tcp -extension GLX -screen 0 64x64x24 3>"$number" 2>/dev/null &
screen=$!
trap 'kill $screen; rm "$number"' EXIT
trap 'exit 1' INT TERM
until [ -s "$number" ]; do
    kill -0 $screen || exit 1
    sleep 0.1
done
read -r display <"$number"

DISPLAY=:$display /usr/lib/wine/wine64 "$folder/python/python.exe" "$@"
status=$?
# Wine's first start can leave a second desktop process, which keeps the server alive for ever.
timeout 20 /usr/lib/wine/wineserver64 -w || /usr/lib/wine/wineserver64 -k
exit $status
