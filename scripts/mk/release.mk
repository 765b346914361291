# Installing, and packing for others. docs/installing.md says what each target gives.

PREFIX ?= /usr/local
RELEASE := ptprv-$(VERSION)
# Not every shell expands the tilde in PREFIX=~/.local, and none does inside quotes.
TARGET := $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

# What is installed, packed or measured is optimized across files. That makes every link slow, so
# it has a folder of its own, and the everyday build does without.
RELEASE_BUILD ?= $(B)/release
AS_RELEASE = B=$(RELEASE_BUILD) CFLAGS='$(subst ','\'',$(CFLAGS)) -flto=auto'

.PHONY: release install uninstall dist static check-release

# After `sudo make install`, the user must still be able to rebuild and to clean.
release:
	@$(MAKE) $(AS_RELEASE) -j$(JOBS) all
	@[ -z "$$SUDO_UID" ] || [ "$$(id -u)" != 0 ] || chown -hR --reference=Makefile $(RELEASE_BUILD)

install: release
	@scripts/install $(RELEASE_BUILD) '$(TARGET)'

uninstall:
	@scripts/uninstall '$(TARGET)'

dist:
	@mkdir -p $(B)
	@echo "  PACK  $(B)/$(RELEASE).tar.gz"
	@git archive --prefix=$(RELEASE)/ -o $(B)/$(RELEASE).tar.gz HEAD

# Optional libraries are found as make starts, so it must start again once they are there.
static:
	@scripts/deps install build run release
	@$(MAKE) release
	@scripts/bundle $(RELEASE_BUILD) $(B)/$(RELEASE)-$(shell uname -m).tar.gz

check-release: dist
	@scripts/deps install build run test release
	@MAKE='$(MAKE)' scripts/check-release $(B)/$(RELEASE).tar.gz
