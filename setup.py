"""The pip install. It builds the ROS messages with CMakeLists.txt wherever that can be done."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Distribution, find_packages, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
PACKAGE = ElementTree.parse(ROOT / "package.xml")
HAS_ROS_WHEELS = (
    'sys_platform == "linux" and platform_machine == "x86_64" and python_version < "3.14"'
)
CAN_BUILD_MESSAGES = (
    (platform.libc_ver()[0], platform.machine()) == ("glibc", "x86_64")
    and sys.version_info < (3, 14)
    and all(map(shutil.which, [os.getenv("CC", "cc"), os.getenv("CXX", "c++"), "make"]))
    and Path(sysconfig.get_path("include"), "Python.h").exists()
)


def requirements(name: str) -> list[str]:
    lines = (ROOT / "requirements" / name).read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def build_messages(build: Path, prefix: Path) -> None:
    """Compile the messages against the ROS wheels that this Python sees, into `prefix`."""
    ros = Path(str(distribution("ros-ament-cmake").locate_file(""))).parents[2]
    environment = os.environ | {
        "AMENT_PREFIX_PATH": str(ros),
        "CMAKE_PREFIX_PATH": str(ros),
        "PATH": f"{ros / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    settings = {
        "MESSAGES_ONLY": "ON",
        "BUILD_TESTING": "OFF",
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_INSTALL_PREFIX": prefix,
        "Python3_EXECUTABLE": sys.executable,
    }
    shutil.rmtree(build, ignore_errors=True)  # its cache names an earlier build environment
    for arguments in (
        ["-S", ROOT, "-B", build, "-Wno-dev", *(f"-D{k}={v}" for k, v in settings.items())],
        ["--build", build, "--parallel", str(os.cpu_count()), "--target", "install"],
    ):
        subprocess.run(["cmake", *arguments], env=environment, check=True)


class BuildMessages(build_ext):
    def run(self) -> None:
        temporary = Path(self.build_temp).resolve()
        if self.editable_mode:
            build_messages(temporary / "cmake", Path(sys.prefix))
            # pip would take CMake's record of the messages for an old install, and remove them.
            for record in Path(sysconfig.get_path("purelib")).glob("shap_explainer-*.egg-info"):
                shutil.rmtree(record)
            return
        prefix = temporary / "prefix"
        try:
            build_messages(temporary / "cmake", prefix)
        except subprocess.CalledProcessError:
            self.warn("the ROS messages did not build, so `demo` and `node` will not run")
            return
        (generated,) = prefix.glob("**/*-packages/shap_explainer")
        shutil.copytree(
            generated,
            Path(self.build_lib, "shap_explainer"),
            ignore=shutil.ignore_patterns("*.c", "__pycache__"),
            dirs_exist_ok=True,
        )
        # ROS finds type support by file name, in the environment's lib folder.
        self.distribution.data_files.append(("lib", [*map(str, prefix.glob("lib/*.so"))]))


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return CAN_BUILD_MESSAGES

    def has_data_files(self) -> bool:
        return CAN_BUILD_MESSAGES


AUDIT = [
    "cryptography>=3.4",
    "jinja2>=3",
    "lz4",
    "mcap>=1.6,<2",
    "rosbags>=0.11.9,<0.12",
    "zstandard",
]
ROS = AUDIT + [f"{wheel}; {HAS_ROS_WHEELS}" for wheel in requirements("ros.txt")]
EXTRAS = {
    "audit": AUDIT,
    "board": [*ROS, "aiohttp>=3.8"],
    "fit": [*AUDIT, "scipy>=1.8"],
    "onnx": ["onnx>=1.15", "onnxruntime>=1.20"],
    "plot": ["matplotlib>=3.5"],
    "ros": ROS,
    "xlsx": ["defusedxml", "openpyxl>=3.0.9"],  # openpyxl uses the first against XML bombs
}
BUILD = requirements("ros.txt") + requirements("ros-build.txt")

setup(
    name="shap_explainer",
    version=PACKAGE.findtext("version"),
    description=PACKAGE.findtext("description"),
    license=PACKAGE.findtext("license"),
    python_requires=">=3.10",
    packages=[*find_packages(include=["shap_explainer*"]), "shap_explainer.share.config"],
    package_dir={"": ".", "shap_explainer.share.config": "config"},
    package_data={"": ["msg/*", "page/*", "*.csv", "*.xml", "*.yaml", "py.typed"]},
    include_package_data=False,
    data_files=[],
    install_requires=["charset-normalizer>=2.0.6", "numpy>=1.21", "PyYAML>=5.4", "tqdm>=4.57"],
    setup_requires=BUILD if CAN_BUILD_MESSAGES else [],
    extras_require=EXTRAS | {"all": sorted({r for extra in EXTRAS.values() for r in extra})},
    entry_points={"console_scripts": ["shap-explainer = shap_explainer.cli:main"]},
    distclass=PlatformDistribution,
    cmdclass={"build_ext": BuildMessages},
)
