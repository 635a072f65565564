"""The wheel that `make wheel` left in dist."""

import functools
import http.server
import json
import os
import re
import shutil
import ssl
import threading
import zipfile
from pathlib import Path

import cv2
import pytest
from conftest import ROOT
from release_support import BUILD_TOOLS, CXX, NVCC, PHOTO, Install, run

TOOLCHAIN = Path(os.environ.get("FOVEAL_WHEEL_TOOLCHAIN", ROOT / "build/wheel/toolchain"))

pytestmark = pytest.mark.usefixtures("blazepose")


@pytest.fixture(scope="module")
def wheel():
    (path,) = ROOT.glob("dist/foveal-*.whl")
    return path


@pytest.fixture(scope="module")
def install(tmp_path_factory, wheel):
    absent = ["cc", *NVCC, *CXX, *BUILD_TOOLS]
    return Install(tmp_path_factory.mktemp("wheel"), wheel, without=absent)


def test_it_is_small_and_serves_every_python(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    assert wheel.stat().st_size < 25e6


def test_it_has_every_module_and_the_notices(install):
    install.check_files()


def test_python_and_the_command_find_people(install):
    install.check_python()
    install.check_command(without=[TOOLCHAIN])


@pytest.mark.parametrize(
    ("python", "pins"),
    [("3.10", ["numpy==1.25.0", "pillow==10.1.0"]), ("3.14", [])],
    ids=["oldest", "newest"],
)
def test_other_pythons_take_it(wheel, tmp_path, python, pins):
    prefix = tmp_path / "python"
    create = ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel=conda-forge"]
    run(shutil.which("micromamba"), *create, f"python={python}")
    install = Install(tmp_path, wheel, *pins, python=prefix / "bin/python")
    install.check_python()
    install.check_command()


def test_orb_gives_the_descriptors_of_opencv(install):
    grey = cv2.imread(str(PHOTO), cv2.IMREAD_GRAYSCALE)
    cv2.imwrite(str(install.folder / "grey.png"), grey)
    expected = sorted(bytes(row).hex() for row in cv2.ORB_create().detectAndCompute(grey, None)[1])
    printed = install.evaluate(
        "*(bytes(row).hex() for row in foveal.ORB()('grey.png').descriptors)"
    )
    assert sorted(printed.split()) == expected
    printed = install.run(install.command, "orb", "grey.png", "--json", "-", "--quiet")
    assert sorted(json.loads(printed)["descriptors"]) == expected


def test_it_has_code_for_every_card(install):
    targets = "60 70 75 80 90 100 120 90-ptx (nvcc 12.9)"
    assert f"gpu kernels: {targets}" in install.run(install.command, "--version")
    assert targets in install.evaluate("foveal.build_info()['gpu kernels']")


def test_glibc_2_28_alone_is_enough(install):
    old = TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64"
    loader = [old / "ld-2.28.so", "--inhibit-cache", "--library-path", old]
    for file in "bin/foveal", "lib/libfoveal.so":
        loaded = re.findall(r"=> (\S+)", run(*loader, "--list", install.package / file))
        assert loaded
        assert all(path.startswith((str(old), str(install.package))) for path in loaded), loaded
    install.check_command(*loader, install.package / "bin/foveal")


def test_no_library_names_the_place_where_it_was_built(install):
    for file in [install.package / "lib/libfoveal.so", *install.package.glob("bin/**/*")]:
        assert file.is_dir() or bytes(TOOLCHAIN) not in file.read_bytes(), file


def test_bundled_libraries_bring_their_licences(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    for library in "cairo", "jansson", "libcurl", "libexif", "libjpeg-turbo", "libpng", "openssl":
        assert any(re.search(f"/bundled/{library}/(LICEN|COPYING)", name) for name in names)


def test_downloads_trust_the_certificates_of_another_distribution(install, blazepose, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = ["-subj", "/CN=mirror", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-nodes", *subject, "-keyout", key, "-out", certificate)
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=blazepose.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), files) as server:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        how = {
            "FOVEAL_MIRROR": f"https://127.0.0.1:{server.server_port}",
            "FOVEAL_CACHE": tmp_path / "cache",
            "SSL_CERT_FILE": "",
            "no_proxy": "127.0.0.1",
        }
        pull = [install.command, "models", "pull", "blazepose"]
        assert "self-signed" in install.run(*pull, status=1, **how)
        fedora = "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
        as_fedora = ["sh", "-ec", f'install -D "$0" {fedora}; exec "$@"', certificate]
        install.run(*as_fedora, *pull, without=["/etc"], **how)
        server.shutdown()
    assert len(list(tmp_path.glob("cache/blazepose/*.tflite"))) == 2


def test_its_fontconfig_finds_the_fonts_of_the_system(install):
    probe = (
        "import ctypes, os, sys, _foveal_command as c; os.environ.update(c.environment()); "
        "fonts = ctypes.CDLL(sys.argv[1]).FcConfigGetFonts; "
        "fonts.restype = ctypes.POINTER(ctypes.c_int); print(fonts(None, 0)[0])"
    )
    library = install.package / "bin/libs/libfontconfig.so.1"
    assert int(install.run(install.python, "-c", probe, library)) > 0


def test_a_library_of_another_abi_is_refused_on_import(install, tmp_path):
    shutil.copytree(install.package, tmp_path / "foveal", ignore=shutil.ignore_patterns("bin"))
    source = tmp_path / "other.c"
    source.write_text("int fv_abi_version(void) { return 99; }\n")
    run("cc", "-shared", "-fPIC", source, "-o", tmp_path / "foveal/lib/libfoveal.so")
    refusal = install.evaluate("'imported'", status=1, PYTHONPATH=tmp_path).splitlines()[-1]
    assert re.match(r"ImportError: .*ABI version 99.*needs ABI version \d+.*Install", refusal)
