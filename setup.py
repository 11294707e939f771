"""Bundles the official MMF at build time. The rest of the packaging is in pyproject.toml.

No release of MMF installs on a current Python, so its wheel is unpacked into a private folder of
ours. Set MMF_HFN_MMF_WHEEL to a local copy of that wheel to build without downloading it.
"""

import base64
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.command.editable_wheel import editable_wheel

MMF_SHA256 = "e416250ea75fd21dc89921f76c280f87c7a60fd1e25287f778bb8f470f83e7a0"
# Only the wheels for Python 3.6 to 3.8 hold MMF's YAML files. Their Python code runs anywhere.
DOWNLOAD = "mmf==1.0.0rc10 --no-deps --only-binary=:all: --python-version 3.8 --platform manylinux1_x86_64"
BUNDLED = Path("mmf_hfn/host/_bundled")
# Python runs this line at start-up, so the `mmf_run` script that MMF's installer writes works too.
START_UP_FILE, START_UP_LINE = "mmf_hfn.pth", b"import mmf_hfn\n"


def bundle_mmf(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as downloads:
        if local := os.environ.get("MMF_HFN_MMF_WHEEL"):
            wheel = Path(local).expanduser()
        else:
            command = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", downloads, *DOWNLOAD.split()]
            if subprocess.run(command, check=False).returncode:
                sys.exit(
                    f"Could not download MMF. Run `pip download {DOWNLOAD}` and set MMF_HFN_MMF_WHEEL to the file."
                )
            wheel = next(Path(downloads).glob("*.whl"))
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != MMF_SHA256:
            sys.exit(f"{wheel} is not the official MMF 1.0.0rc10 wheel, whose SHA-256 is {MMF_SHA256}.")
        shutil.rmtree(folder, ignore_errors=True)
        with zipfile.ZipFile(wheel) as archive:
            for name in archive.namelist():
                if name.startswith(("mmf/", "mmf_cli/")) and not name.endswith(".so"):
                    archive.extract(name, folder)
                elif name.endswith(("/LICENSE", "/NOTICES")):
                    (folder / Path(name).name).write_bytes(archive.read(name))


class BuildWithMmf(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            bundle_mmf(BUNDLED)
            return
        target = Path(self.build_lib)
        bundle_mmf(target / BUNDLED)
        shutil.rmtree(target / "mmf_hfn/projects", ignore_errors=True)
        shutil.copytree("projects", target / "mmf_hfn/projects")
        (target / START_UP_FILE).write_bytes(START_UP_LINE)


class EditableWithStartUp(editable_wheel):
    """An editable wheel takes nothing from the build folder, so the start-up file is added to it."""

    def run(self) -> None:
        super().run()
        wheel = next(Path(self.dist_dir).glob("*.whl"))
        with zipfile.ZipFile(wheel) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        checksum = base64.urlsafe_b64encode(hashlib.sha256(START_UP_LINE).digest()).decode().rstrip("=")
        record = next(name for name in files if name.endswith(".dist-info/RECORD"))
        files[record] += f"{START_UP_FILE},sha256={checksum},{len(START_UP_LINE)}\n".encode()
        with zipfile.ZipFile(wheel, "w") as archive:
            for name, content in {START_UP_FILE: START_UP_LINE, **files}.items():
                archive.writestr(name, content)


setup(cmdclass={"build_py": BuildWithMmf, "editable_wheel": EditableWithStartUp})
