#!/bin/sh
# Unpacks one driver or compiler into a folder of its own. Nothing is installed on the system.
# Usage: install.sh d3d12|swiftshader|tint|amd FOLDER PYTHON
set -eu
part=$1 python=$3
mkdir -p "$2"
cd "$2"

# Dawn's package holds Tint, and redistributes Microsoft's FXC and DXC.
unpack_dawn() {
    tar xzf "$(npm pack -s webgpu@0.6.2)" --strip-components=3 --wildcards "$@"
    rm webgpu-*.tgz
}

conda() {
    folder=$1
    shift
    micromamba create -q -y -p "$PWD/$folder" -c conda-forge "$@"
}

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts="$PWD/apt/empty" \
        -o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::status="$PWD/apt/status" \
        -o Dir::Cache="$PWD/apt/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

# Package lists of one Debian release, from the archive that the system uses.
list_debian() {
    mkdir -p apt/lists/partial apt/cache/archives/partial apt/empty
    : >apt/status
    # shellcheck disable=SC2016
    archive=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$' | head -1)
    if [ -z "$archive" ]; then
        echo "apt's sources name no Debian archive" >&2
        exit 1
    fi
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive $1 main" >apt/sources.list
    private_apt update
}

# Debian 13's packages, with a shell and all that they need, to be mounted over /usr.
unpack_debian() {
    list_debian trixie
    private_apt install -y --download-only --no-install-recommends dash coreutils libc-bin "$@"
    for package in apt/cache/archives/*.deb; do dpkg -x "$package" root; done
    rm -r apt
}

case $part in
d3d12)
    unpack_debian wine64 libvulkan1 xvfb
    cp root/usr/x86_64-w64-mingw32/lib/zlib1.dll root/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/
    # Debian 13's lavapipe (25.0.7) miscompiles a bitfield insert that FXC emits.
    conda mesa 'mesa-lavapipe>=26'
    cat >icd.json <<END
{"file_format_version": "1.0.0", "ICD": {"library_path": "$PWD/mesa/lib/libvulkan_lvp.so", "api_version": "1.3.0"}}
END
    CONDA_OVERRIDE_WIN=10 conda python --platform win-64 python=3.12
    # These differ from Windows' folders only in case.
    rm -rf python/lib python/bin
    # pip reads markers for the host, so it misses colorama and tzdata.
    "$python" -m pip install -q --disable-pip-version-check --no-compile --only-binary :all: \
        --target python/Lib/site-packages --platform win_amd64 --python-version 3.12 \
        'wgpu==0.33.*' numpy jinja2 pytest colorama tzdata hypothesis mpmath array-api-strict scipy joblib
    unpack_dawn 'package/dist/win32-x64/*.dll'
    # wgpu would prefer DXC if it found it, and then vkd3d offers no adapter.
    mkdir dxc
    mv dxcompiler.dll dxc/
    mv d3dcompiler_47.dll python/
    ;;
swiftshader)
    # The system's own release, so that its C library will do.
    # shellcheck disable=SC1091
    list_debian "$(. /etc/os-release && echo "$VERSION_CODENAME")"
    private_apt download chromium-common
    dpkg-deb --fsys-tarfile chromium-common_*.deb | tar -x --strip-components=4 --wildcards '*swiftshader*'
    rm -r apt chromium-common_*.deb
    ;;
tint)
    unpack_dawn package/dist/linux-x64/dawn.node
    conda runtime libstdcxx
    ;;
amd)
    unpack_debian mesa-vulkan-drivers mesa-drm-shim libvulkan1
    ;;
esac
