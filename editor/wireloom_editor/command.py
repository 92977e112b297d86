"""Open the editor."""

import argparse
import gc
import os
import re
import subprocess
import sys
from typing import Any

from wireloom.errors import WireloomError

# Qt aborts the whole process when it cannot reach a display, so a child tries it. Qt does not
# always say which library its plugin lacks; loading the plugin by hand does.
_PROBE = """
import ctypes, os, sys
from PySide6.QtCore import QLibraryInfo, qVersion
from PySide6.QtGui import QGuiApplication
if sys.argv[1]:
    plugins = QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)
    try:
        ctypes.CDLL(f"{plugins}/platforms/libq{sys.argv[1]}.so")
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
application = QGuiApplication([])
print(f"Qt {qVersion()} on {application.platformName()}", flush=True)
os._exit(0)
"""

# For each library: its package on Debian and Ubuntu, on Fedora, and on Arch.
_PACKAGES = {
    "libEGL": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libglib-2.0": ("libglib2.0-0", "glib2", "glib2"),
    "libdbus-1": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libfreetype": ("libfreetype6", "freetype", "freetype2"),
    "libX11": ("libx11-6", "libX11", "libx11"),
    "libX11-xcb": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxkbcommon": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libxkbcommon-x11": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libxcb-cursor": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-render-util": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-util": ("libxcb-util1", "xcb-util", "xcb-util"),
    "libxcb-shape": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-xkb": ("libxcb-xkb1", "libxcb", "libxcb"),
    "libwayland-client": ("libwayland-client0", "libwayland-client", "wayland"),
    "libwayland-cursor": ("libwayland-cursor0", "libwayland-cursor", "wayland"),
}
_INSTALLERS = ("Debian, Ubuntu:  sudo apt install", "Fedora:  sudo dnf install",
               "Arch:  sudo pacman -S")  # fmt: skip
_HEADLESS = "`wireloom run GRAPH` works without one."


def _missing_libraries(library: str) -> str:
    """The loader stops at the first one, so the others that Qt will want are looked for too."""
    import ctypes.util

    stem = library.partition(".so")[0]
    if stem not in _PACKAGES:
        return f"Qt needs the system library {library}. Install the package that provides it."
    others = [name for name in _PACKAGES if not ctypes.util.find_library(name.removeprefix("lib"))]
    columns = zip(*(_PACKAGES[name] for name in (stem, *others)), strict=True)
    commands = [
        f"  {installer} {' '.join(dict.fromkeys(packages))}"
        for installer, packages in zip(_INSTALLERS, columns, strict=True)
    ]
    return "\n".join([f"Qt needs the system library {library}. To install it:", *commands])


def _remedy(complaint: str, platform: str) -> str:
    if library := re.search(r"(lib[\w.+-]+?\.so[\d.]*): cannot open shared object", complaint):
        return _missing_libraries(library[1])
    if "No module named 'PySide6" in complaint:
        return "Qt is not installed. Run `pip install PySide6-Essentials`."
    if platform in ("xcb", "wayland"):
        variable = "DISPLAY" if platform == "xcb" else "WAYLAND_DISPLAY"
        if not os.environ.get(variable):
            return f"there is no display. Use a desktop session, or `ssh -X`. {_HEADLESS}"
        if re.search("could not connect to display|Failed to create wl_display", complaint):
            return f"the display {variable}={os.environ[variable]} does not answer. {_HEADLESS}"
    return f"Qt said: {complaint.strip()}"


def _platform() -> str:
    """The plugin that Qt will try first, where that is in doubt."""
    if sys.platform != "linux":
        return ""
    usual = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    return re.split("[;:]", os.environ.get("QT_QPA_PLATFORM") or usual)[0]


def check() -> str:
    """One line if the editor can start here, else a WireloomError with the remedy."""
    platform = _platform()
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE, platform],
            capture_output=True,
            errors="replace",
            timeout=60,
        )
    except subprocess.TimeoutExpired:
        raise WireloomError("The editor cannot start: the display does not answer.") from None
    if probe.returncode:
        raise WireloomError(f"The editor cannot start: {_remedy(probe.stderr, platform)}")
    return f"can start, with {probe.stdout.strip()}"


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "graphs",
        metavar="GRAPH",
        nargs="*",
        help="a file, or the name of an agent or example (default: the starter example)",
    )


def _explain_abort(kind: Any, _: object, message: str) -> None:
    """Qt says this much and then aborts, which would look like a crash."""
    if kind.name == "QtFatalMsg":
        try:
            check()
        except WireloomError as error:
            message = str(error)
        print(message, file=sys.stderr, flush=True)
        os._exit(2)


def main(args: argparse.Namespace) -> int:
    # Starting makes many objects and no garbage. `run_editor` turns collection on again.
    gc.disable()
    try:
        from PySide6.QtCore import qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError:
        check()
        raise
    qInstallMessageHandler(_explain_abort)
    QApplication(["wireloom"])
    qInstallMessageHandler(None)
    from wireloom_editor.application import run_editor

    return run_editor(args.graphs)
