"""`foveal` and OpenPose's two commands, as pip installs them. They become the C program.

This stands outside the package, and imports little, so that it starts without waiting for NumPy.
"""

import os
import sys

PACKAGE = os.path.join(os.path.dirname(__file__), "foveal")

CERTIFICATE_FILES = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Ubuntu, Arch
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  # Fedora, RHEL, Amazon Linux
    "/etc/ssl/ca-bundle.pem",  # SUSE
    "/etc/ssl/cert.pem",
)


def environment() -> dict[str, str]:
    """A wheel's own libcurl and fontconfig do not know where this system keeps its files."""
    settings = dict(os.environ)
    if os.path.isdir(os.path.join(PACKAGE, "bin", "libs")):
        settings.setdefault("FONTCONFIG_PATH", "/etc/fonts")
        settings.setdefault("FONTCONFIG_FILE", "fonts.conf")
        if not settings.get("SSL_CERT_FILE"):
            settings["SSL_CERT_FILE"] = next(
                filter(os.path.isfile, CERTIFICATE_FILES), CERTIFICATE_FILES[0]
            )
    return settings


def explain_absence() -> int:
    with open(os.path.join(PACKAGE, "bin", "missing.txt"), encoding="utf-8") as remedy:
        explanation = (
            "This install has the Python API but for pyopenpose, as the command was not built. "
            f"{remedy.read()}"
            "Then run the same pip install again, with --force-reinstall --no-cache-dir."
        )
    if sys.argv[1:] != ["--version"]:
        print(f"foveal: {explanation}", file=sys.stderr)
        return 1
    import foveal

    info = foveal.build_info()
    print("foveal", info.pop("version"))
    print(*(f"{name}: {value}" for name, value in info.items()), explanation, sep="\n")
    return 0


def main() -> int:
    program = os.path.join(PACKAGE, "bin", "foveal")
    if not os.path.exists(program):
        return explain_absence()
    os.execve(program, ["foveal", *sys.argv[1:]], environment())


def openpose() -> int:
    sys.argv.insert(1, "openpose")
    return main()


def calibration() -> int:
    sys.argv[1:1] = "calibrate", "--mode=1"
    return main()
