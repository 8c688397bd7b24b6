# A thin front for CMake. Each target first installs the Debian packages that it lacks.

JOBS ?= $(shell nproc 2>/dev/null || echo 2)
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
SECONDS ?= 60
CCACHE := $(shell command -v ccache)

# $(call build,FOLDER,OPTIONS)
define build
@test -f build/$(1)/build.ninja || cmake -S . -B build/$(1) -G Ninja --log-level=WARNING \
    -DCMAKE_C_COMPILER_LAUNCHER=$(CCACHE) $(2)
@cmake --build build/$(1) -j $(JOBS)
endef

# $(call bundle,SYSTEM,OPTIONS): a program that holds its libraries, and an archive of it.
define bundle
@prefix=$$(tools/build-libraries $(1)) && cmake -S . -B build/$(1) -G Ninja --log-level=WARNING \
    --no-warn-unused-cli --toolchain cmake/toolchains/$(1).cmake -DFWPROF_BUNDLE="$$prefix" \
    -DCMAKE_C_COMPILER_LAUNCHER=$(CCACHE) $(2)
@cmake --build build/$(1) -j $(JOBS) --target fwprof
@tools/package $(1)
endef

CHECKED := -DFWPROF_TESTS=ON -DFWPROF_STRICT=ON
SANITIZED := $(CHECKED) -DCMAKE_C_COMPILER=clang -DFWPROF_SANITIZE=ON -DFWPROF_FUZZ=ON \
    -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -gline-tables-only"

# One more worker than cores, because some tests mostly wait.
PYTEST = $(PYTHON) -m pytest -n $$(($(JOBS) + 1)) --dist loadfile

# `make check` takes these files of tests/e2e, on two of the CPUs and without the large programs.
CHECK_FILES := addresses calls cli conformance dap diff exact exports fetch fixtures gmon programs \
    record_gdb record_stacks report run stream swo symbols tables_import timed_calls top unwind
CHECK_CASES := (not test_conformance or mps2-an385 or virt-rv32) and not (duktape or real_program \
    or speedscope or recent_qemu or on_every_cpu or from_reset_on or mishap or test_fuzz)

.PHONY: all demo dev sanitize fuzz lint check test test-all test-slow test-blackfin test-libdwarf2
.PHONY: test-windows test-macos bench install package deb windows clean

all:
	@tools/setup build
	$(call build,release,)

demo:
	@tools/setup build demo
	$(call build,release,)
	@tools/demo build/release/fwprof

dev:
	@tools/setup build demo test
	$(call build,dev,$(CHECKED))

sanitize:
	@tools/setup build demo test
	$(call build,sanitize,$(SANITIZED))

fuzz:
	@tools/setup build demo test
	$(call build,fuzz,$(SANITIZED) -DFWPROF_FUZZ_DEEP=ON)
	@FWPROF_BUILD=build/fuzz FWPROF_FUZZ_SECONDS=$(SECONDS) \
	    $(PYTHON) -m pytest -n $(JOBS) --timeout 0 -k test_fuzz tests/e2e/test_programs.py

lint: dev
	@tools/lint

check: dev
	@$(PYTEST) -m "not slow" -k "$(CHECK_CASES)" $(CHECK_FILES:%=tests/e2e/test_%.py)

test: lint sanitize
	@FWPROF_BUILD=build/sanitize $(PYTEST) -m "not slow"

test-all: test test-libdwarf2 test-blackfin test-slow test-windows test-macos

test-slow: dev
	@$(PYTEST) -m slow

test-blackfin: dev
	@tools/test-blackfin

test-libdwarf2: dev
	@tools/test-libdwarf2

test-windows: dev windows
	@tools/setup wine
	@cmake --build build/windows -j $(JOBS)
	@PYTHONPATH=tests/windows $(PYTEST) -p wine tests/windows tests/e2e

test-macos: dev
	@tools/test-macos

bench: dev windows
	@tools/setup wine
	@$(PYTHON) bench/run.py

install: all
	@cmake --install build/release --prefix $(PREFIX)

deb: all
	@cd build/release && cpack

package: deb
	@tools/setup linux
	$(call bundle,linux,)

windows:
	@tools/setup windows
	$(call bundle,windows,-DFWPROF_TESTS=ON)

clean:
	rm -rf build
