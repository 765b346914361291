# The checks that need a build of their own, each in a folder under $(B). A build-* target only
# builds, so that CI can do that while live tests leave a CPU idle.

.PHONY: check-sanitized check-threads fuzz check-fuzz check-compat check-same \
	build-sanitized build-threaded build-fuzzers build-released

SANITIZED := B=$(B)/sanitized \
	CFLAGS='-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'

build-sanitized:
	@$(MAKE) $(SANITIZED) -j$(JOBS) all test-tools

check-sanitized:
	@$(MAKE) $(SANITIZED) check

THREADED := B=$(B)/threaded CFLAGS='-O1 -g1 -fsanitize=thread'
THREADED_TESTS := t/t2120-report-long.t t/t2130-report-failure.t t/t2605-compressed.t \
	t/t7130-nodes-apart.t t/t9020-jobs.t t/t9030-conversions.t

build-threaded:
	@$(MAKE) $(THREADED) -j$(JOBS) all test-tools

# ThreadSanitizer cannot place its memory where a kernel randomizes addresses widely.
check-threads: build-threaded
	@setarch -R $(MAKE) $(THREADED) test T='$(THREADED_TESTS)'

FUZZ ?= $(basename $(notdir $(wildcard t/fuzz/*.c)))
SECONDS ?= 60
FUZZ_CFLAGS := -O1 -g1 -fno-omit-frame-pointer -fsanitize=fuzzer-no-link,address,undefined \
	-fno-sanitize-recover=all

# How many inputs check-fuzz tries. Each number takes about 20 seconds.
RUNS := 2000
RUNS_gpu := 15000
RUNS_pt := 30000
RUNS_side := 200

$(B)/fuzzers/%: $(B)/obj/t/fuzz/%.o $(REPORT)
	$(call link,-fsanitize=fuzzer $(LIBS))

build-fuzzers:
	@scripts/deps install build test lint
	@$(MAKE) -j$(JOBS) B=$(B)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ:%=$(B)/fuzz/fuzzers/%)

fuzz: build-fuzzers
	@scripts/fuzz $(B)/fuzz search $(SECONDS) $(FUZZ)

check-fuzz: build-fuzzers
	@echo $(foreach name,$(FUZZ),$(or $(RUNS_$(name)),$(RUNS)) $(name)) | \
		xargs -n 2 -P $(JOBS) scripts/fuzz $(B)/fuzz fixed

REV ?= $(lastword $(shell grep '^[0-9a-f]' scripts/releases))

build-released: | $(LIBPERF_BUILT)
	@JOBS=$(JOBS) scripts/check-compat --build-only $(B)/commits

check-compat:
	@scripts/deps install build run test
	@$(MAKE) -j$(JOBS) all
	@PTPRV_BUILD="$(abspath $(B))" scripts/check-compat $(B)/commits

check-same:
	@scripts/deps install build run
	@$(MAKE) -j$(JOBS) all
	@old=$$(scripts/build-commit $(B)/commits '$(REV)') && \
		scripts/check-same "$$old/build" $(B) $(B)/same $(INPUTS)
