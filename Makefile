# make                 builds build/bin/foveal and the libraries in build/lib
# make demo            installs what is missing, builds, and runs ORB and poses on a sample picture
# make test            installs what is missing, and runs the tests
# make lint sanitize   the linters and sanitizers that CI runs too
# make fuzz            a few seconds of libFuzzer on each reader; or FUZZ_SECONDS
# make soak            100,000 frames, or SOAK_FRAMES, from eight threads: does anything leak?
# make bench           times foveal beside its peers, and draws the chart; BENCH='cpu/*' picks jobs
# make check-models    downloads the published R-CNNs, or MODELS, and compares each with its library
# make install         installs the program and the C SDK in PREFIX, which is /usr/local
# make wheel           builds the manylinux wheel in dist
# make release-check   all that, then each way of installing, compiler, CUDA toolkit and GPU target
#
# CC, CFLAGS and CUDA_HOME work as usual. CMAKE_FLAGS is passed on: -DFOVEAL_CUDA=OFF, for one.

BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3
VENV := .venv
JOBS := $(shell nproc)

PACKAGES := gcc g++ libc6-dev cmake ninja-build pkg-config libjpeg-dev libpng-dev libexif-dev \
	libcairo2-dev libjansson-dev libcurl4-openssl-dev libssl-dev zlib1g-dev ca-certificates ffmpeg \
	libyaml-dev libexpat1-dev libpcre2-dev libelf-dev fonts-dejavu-core python3-pip
TEST_PACKAGES := libcmocka-dev python3-venv locales
LINT_PACKAGES := clang-format-14 clang-tidy-14 shellcheck libc6-dev-arm64-cross
FUZZ_PACKAGES := clang-14 libclang-rt-14-dev
RELEASE_PACKAGES := clang git openssl gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user \
	iproute2 strace

STRICT := -DFOVEAL_TESTS=ON -DFOVEAL_WERROR=ON
SANITIZED := $(STRICT) -DFOVEAL_CUDA=OFF -DCMAKE_BUILD_TYPE=Sanitize
CTEST := ctest --output-on-failure --no-tests=error -j $(JOBS) --test-dir
PYTEST := $(VENV)/bin/pytest -n $(JOBS) --basetemp=$(BUILD)/test/pytest
AS_ARM := --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include -std=c11 -D_GNU_SOURCE \
	-Iinclude -Isrc
C_FOLDERS := include src media doctor cli examples tests bench

test sanitize soak release-check test-model: export FOVEAL_CACHE := $(abspath $(BUILD))/cache

.NOTPARALLEL:
.PHONY: all install wheel demo test lint sanitize fuzz soak bench check-models release-check clean
.PHONY: packages check-packages test-build test-model sanitize-build fuzz-build

all:
	@scripts/build.sh $(BUILD) $(CMAKE_FLAGS)

# sudo has its own PATH and CC, under which `all` would replace the build that the user made.
install: $(if $(and $(SUDO_USER),$(wildcard $(BUILD)/build.ninja)),,all)
	@cmake --build $(BUILD)
	cmake --install $(BUILD) --prefix "$(PREFIX)"

wheel:
	packaging/wheel.sh $(BUILD)/wheel dist $(PYTHON)

packages:
	@scripts/install-packages.sh $(PACKAGES)

check-packages:
	@scripts/install-packages.sh $(PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES) $(FUZZ_PACKAGES)

demo: packages all
	$(BUILD)/examples/two_cameras samples/astronaut.jpg samples/astronaut.jpg $(BUILD)/demo-orb.jpg
	@echo "The matches between the two cameras' last frames are in $(BUILD)/demo-orb.jpg"
	@scripts/get-default-model.sh $(BUILD)/bin/foveal $(PYTHON)
	$(BUILD)/bin/foveal pose samples/astronaut.jpg --draw $(BUILD)/demo.jpg
	@echo "The picture is $(BUILD)/demo.jpg"

$(VENV)/installed: tests/requirements.txt
	@scripts/install-packages.sh $(PACKAGES) $(TEST_PACKAGES)
	@echo "Installing the Python packages of $< into $(VENV)"
	@$(PYTHON) -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile -r $<
	@# rtmlib would bring two more builds of OpenCV.
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps rtmlib==0.0.16
	@touch $@

# One GPU target keeps this quick. Set GPU to your card's, such as 80, to run its kernels.
GPU ?= 90
test-build: $(VENV)/installed
	@scripts/install-packages.sh $(PACKAGES) $(TEST_PACKAGES)
	@scripts/build.sh $(BUILD)/test $(STRICT) -DFOVEAL_CUDA_TARGETS=$(GPU) $(CMAKE_FLAGS)

test-model: test-build
	@scripts/get-default-model.sh $(BUILD)/test/bin/foveal $(VENV)/bin/python

test: test-model
	$(CTEST) $(BUILD)/test
	FOVEAL_PROGRAM=$(BUILD)/test/bin/foveal PYTHONPATH=$(abspath $(BUILD))/test/python $(PYTEST)

# How far the analyser follows the paths of one function. Its own 225000 take four times as long.
TIDY_NODES ?= 25000
release-check: TIDY_NODES := 225000
TIDY = clang-tidy-14 --quiet \
	$(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES))
lint: test-build
	@scripts/install-packages.sh $(LINT_PACKAGES)
	find $(C_FOLDERS) -regex '.*\.\(c\|h\|cu\|cuh\|cpp\)' | xargs clang-format-14 --dry-run --Werror
	shellcheck .ci/run scripts/*.sh packaging/*.sh
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	find $(C_FOLDERS) -name '*.c' ! -name '*_neon.c' | \
		xargs -P $(JOBS) -n 8 $(TIDY) -p $(BUILD)/test
	find src -name '*_neon.c' | xargs -P $(JOBS) -I FILE $(TIDY) FILE -- $(AS_ARM)

sanitize-build:
	@scripts/install-packages.sh $(PACKAGES) $(TEST_PACKAGES)
	@scripts/build.sh $(BUILD)/address $(SANITIZED) -DFOVEAL_SANITIZE=address,undefined
	@TARGETS=threaded_tests scripts/build.sh $(BUILD)/thread $(SANITIZED) -DFOVEAL_SANITIZE=thread

sanitize: test-model sanitize-build
	$(CTEST) $(BUILD)/address
	$(CTEST) $(BUILD)/thread -L threads

fuzz-build:
	@scripts/install-packages.sh $(PACKAGES) $(TEST_PACKAGES) $(FUZZ_PACKAGES)
	@CC=clang-14 CFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION TARGETS=fuzz_model \
		scripts/build.sh $(BUILD)/fuzz -DFOVEAL_TESTS=ON -DFOVEAL_CUDA=OFF \
		-DCMAKE_BUILD_TYPE=Sanitize -DFOVEAL_SANITIZE=fuzzer-no-link,address,undefined

# Its corpus starts from the models that `make test` wrote.
FUZZ_SECONDS ?= 3
fuzz: test-build fuzz-build
	PYTHONPATH=tests:bench:$(BUILD)/test/python \
		$(VENV)/bin/python tests/fuzz/gather.py $(BUILD)/fuzz/corpus $(BUILD)/test/pytest
	scripts/fuzz.sh $(BUILD)/fuzz/bin/fuzz_model $(BUILD)/fuzz/corpus $(FUZZ_SECONDS)
	@mkdir -p $(BUILD)/fuzz/texts/flag_file
	scripts/fuzz.sh $(BUILD)/fuzz/bin/fuzz_flags $(BUILD)/fuzz/texts $(FUZZ_SECONDS)
	@mkdir -p $(BUILD)/fuzz/rig && cp -r tests/media/cameras $(BUILD)/fuzz/rig
	scripts/fuzz.sh $(BUILD)/fuzz/bin/fuzz_camera $(BUILD)/fuzz/rig $(FUZZ_SECONDS)
	@mkdir -p $(BUILD)/fuzz/doctor/log && cp tests/doctor/cases/*.log $(BUILD)/fuzz/doctor/log
	scripts/fuzz.sh $(BUILD)/fuzz/bin/fuzz_log $(BUILD)/fuzz/doctor $(FUZZ_SECONDS) log
	PYTHONPATH=tests $(VENV)/bin/python tests/doctor/gather_binaries.py $(BUILD)/fuzz/doctor/binary
	scripts/fuzz.sh $(BUILD)/fuzz/bin/fuzz_binary $(BUILD)/fuzz/doctor $(FUZZ_SECONDS) binary

SOAK_FRAMES ?= 100000
soak: test-model
	$(BUILD)/test/tests/soak/soak auto samples/astronaut.jpg $(SOAK_FRAMES)

# PyTorch gets an environment of its own, as it would make `make test` slow.
PEERS := $(BUILD)/peers
$(PEERS)/installed: bench/requirements.txt
	@scripts/install-packages.sh python3-venv
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# So does MediaPipe, which needs older packages. Where it has no wheel, its job is left out.
MEDIAPIPE := $(BUILD)/mediapipe
$(MEDIAPIPE): | $(PEERS)/installed
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet --disable-pip-version-check mediapipe==0.10.21 || rm -r $@

BENCH ?= *
bench: packages $(PEERS)/installed $(MEDIAPIPE)
	@scripts/install-packages.sh $(TEST_PACKAGES)
	@TARGETS="foveal_program foveal_python orb_gpu pose_frame peak" \
		scripts/build.sh $(BUILD)/timed -DFOVEAL_TESTS=ON $(CMAKE_FLAGS)
	@scripts/get-default-model.sh $(BUILD)/timed/bin/foveal $(PEERS)/bin/python
	set -f; PYTHONPATH=bench:$(BUILD)/timed/python FOVEAL_MEDIAPIPE_PYTHON=$(MEDIAPIPE)/bin/python \
		$(PEERS)/bin/python -m headline --build $(BUILD)/timed --out $(BUILD)/headline $(BENCH)

check-models: packages all $(PEERS)/installed
	PYTHONPATH=$(BUILD)/python $(PEERS)/bin/python bench/check_models.py $(MODELS)

release-check: test lint sanitize fuzz wheel
	@scripts/install-packages.sh $(RELEASE_PACKAGES)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r tests/release/requirements.txt
	FOVEAL_PROGRAM=$(BUILD)/test/bin/foveal PYTHONPATH=$(abspath $(BUILD))/test/python \
		FOVEAL_WHEEL_TOOLCHAIN=$(abspath $(BUILD))/wheel/toolchain $(VENV)/bin/pytest tests/release

clean:
	rm -rf $(BUILD) $(VENV) dist
