# make check-programs  holds the summary of others' programs against their own figures; it needs root

.PHONY: check-programs

check-programs:
	@scripts/deps install build run test programs
	@$(MAKE) -j$(JOBS) all test-tools
	@$(MAKE) test T='t/programs/*.t'
