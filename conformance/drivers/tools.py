"""The drivers and compilers in the cache: what each needs, and the command that starts it."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("XGPU_DRIVERS_CACHE") or _USER_CACHE / "xgpu-drivers").absolute()

_PROGRAMS = {
    "d3d12": ("apt-get", "dpkg", "flock", "micromamba", "npm", "unshare"),
    "swiftshader": ("apt-get", "dpkg-deb"),
    "tint": ("micromamba", "node", "npm"),
    "metal": ("micromamba", "node", "npm"),
    "amd": ("apt-get", "dpkg", "unshare"),
}
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_UNSHARE = ["unshare", "--mount", "--propagation", "private"]


class Lacking(Exception):
    """This machine cannot provide a tool."""


def _missing(tool: str) -> list[str]:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return ["Linux on x86-64"]
    programs = _PROGRAMS[tool]
    missing = [program for program in programs if shutil.which(program) is None]
    if "apt-get" in programs and not _KEYRING.exists():
        missing.append("Debian's archive keyring")
    if "unshare" in programs and "unshare" not in missing:
        trial = subprocess.run([*_UNSHARE, "true"], capture_output=True)
        if trial.returncode:
            missing.append("the right to make a mount namespace, which root has")
    return missing


def install(tool: str) -> Path:
    """The folder of a tool, which is unpacked again whenever install.sh has changed."""
    if missing := _missing(tool):
        raise Lacking(f"needs {', '.join(missing)}")
    folder, script = CACHE / tool, (HERE / tool if tool == "metal" else HERE) / "install.sh"
    stamp, version = folder / "installed", hashlib.sha256(script.read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != version:
        if folder.exists() and not stamp.exists():
            raise Lacking(f"needs the folder {folder}, which holds something else")
        print(f"unpacking {tool} into {folder}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        stamp.touch()
        if subprocess.run(["sh", script, tool, folder, sys.executable]).returncode:
            raise Lacking("needs a download that failed; see above")
        stamp.write_text(version)
    return folder


def _in_debian(folder: Path) -> list[str]:
    """Runs a command with the folder's packages over /usr, which no other process sees."""
    return [*_UNSHARE, "sh", "-c", 'mount --bind "$0" /usr && exec "$@"', str(folder / "root/usr")]


def _vulkan_driver(manifest: Path | str) -> list[str]:
    return ["env", f"VK_DRIVER_FILES={manifest}", f"VK_ICD_FILENAMES={manifest}"]


def windows_python() -> list[str]:
    """Runs take turns, since each ends Wine's server, and a program that ends so has status 0."""
    folder = install("d3d12")
    in_turn = ["flock", "--close", str(folder / "turn.lock")]
    return [*in_turn, *_in_debian(folder), "sh", str(HERE / "wine.sh"), str(folder)]


def swiftshader_python() -> list[str]:
    return [*_vulkan_driver(install("swiftshader") / "vk_swiftshader_icd.json"), sys.executable]


def amd_python() -> list[str]:
    """RADV over a shim in place of the kernel's driver: pipelines compile, and nothing runs."""
    if Path(sys.executable).resolve().is_relative_to("/usr"):
        raise Lacking("needs a Python from outside /usr, which is hidden from it")
    return [
        *_in_debian(install("amd")),
        *_vulkan_driver("/usr/share/vulkan/icd.d/radeon_icd.json"),
        "LD_PRELOAD=libamdgpu_noop_drm_shim.so",
        f"AMDGPU_GPU_ID={os.environ.get('AMDGPU_GPU_ID', 'navi21')}",
        sys.executable,
    ]


def node() -> list[str]:
    return ["env", f"LD_LIBRARY_PATH={install('tint') / 'runtime/lib'}", "node"]
