# The tests that record in a QEMU guest, whose kernel has a stand-in for Intel PT.

.PHONY: check-guest check-guest-short

GUESTS := build/qemu

define in_guest
	@scripts/deps install build run test
	@$(MAKE) -j$(JOBS) all test-tools
	@scripts/build-guest $(GUESTS) $(1)
	@PTPRV_GUESTS="$(abspath $(GUESTS))" $(MAKE) test T='$(2)'
endef

check-guest:
	$(call in_guest,amd64 rt-amd64,t/guest/*.t)

check-guest-short:
	$(call in_guest,amd64,t/guest/short.t)
