# make check-slurm     records jobs under a private Slurm with two nodes; it needs root

.PHONY: check-slurm

check-slurm:
	@scripts/deps install build run test
	@t/slurm/install
	@$(MAKE) -j$(JOBS) all test-tools
	@$(MAKE) test T='t/slurm/*.t'
